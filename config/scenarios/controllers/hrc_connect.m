function link = hrc_connect(path)
% HRC_CONNECT  Connect to a scenario, version 1. By default the path is in HRC_SOCKET.
%   link.period is in s, and link.parameters is a containers.Map. link.inputs and link.outputs are
%   the patchbox's labels, in its order. This needs python3, which relays the socket.
if nargin < 1
    path = getenv('HRC_SOCKET');
end
quoted = @(text) [' ''' strrep(text, '''', '''\''''') ''''];
relay = fullfile(fileparts(mfilename('fullpath')), 'hrc_relay.py');
folder = tempname();
if system(['python3' quoted(relay) quoted(path) quoted(folder)]) ~= 0
    error('Set HRC_SOCKET to the path that ''hrc sim run --socket'' was given.');
end
link.from = fopen(fullfile(folder, 'in'), 'r', 'ieee-le');
link.to = fopen(fullfile(folder, 'out'), 'w', 'ieee-le');
hello = 'hrc-scenario 1';
if ~strcmp(read_line(link.from), hello)
    error('The simulator speaks another version.');
end
link.parameters = containers.Map();
link.inputs = {};
link.outputs = {};
while true
    words = strsplit(read_line(link.from), ' ');
    switch words{1}
        case 'period'
            link.period = str2double(words{2});
        case 'parameter'
            link.parameters(words{2}) = str2double(words{3});
        case 'input'
            link.inputs{end + 1} = words{2};
        case 'output'
            link.outputs{end + 1} = words{2};
        case 'end'
            break
    end
end
fwrite(link.to, [uint8(hello) 10], 'uint8');
if exist('OCTAVE_VERSION', 'builtin')
    fflush(link.to);
end
end

function line = read_line(file)
% fgetl may wait for the byte after the line.
line = '';
byte = fread(file, 1, 'uint8');
while ~isequal(byte, 10)
    if isempty(byte)
        error('The greeting is cut off.');
    end
    line(end + 1) = char(byte);
    byte = fread(file, 1, 'uint8');
end
end
