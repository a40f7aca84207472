function [going, time, readings] = hrc_receive(link)
% HRC_RECEIVE  Wait for the time and a column of the outputs. When the run is over, going is false
%   and the link is closed.
going = isequal(fread(link.from, 1, 'uint8'), 0);
time = fread(link.from, 1, 'double');
readings = fread(link.from, numel(link.outputs), 'double');
if ~going
    fclose(link.from);
    fclose(link.to);
end
end
