function hrc_send(link, time, demands, stop)
% HRC_SEND  Answer that time with one demand for each input. If stop is true, the run ends.
if numel(demands) ~= numel(link.inputs)
    error('The patchbox has %d inputs, not %d.', numel(link.inputs), numel(demands));
end
fwrite(link.to, [uint8(nargin > 3 && stop), typecast([time, double(demands(:)')], 'uint8')], 'uint8');
if exist('OCTAVE_VERSION', 'builtin')  % MATLAB flushes by itself.
    fflush(link.to);
end
end
