% For scara.xml: proportional control of the joints, and a grip that tightens with slip.

% From each time on: the lift in m, the wrist in rad, and whether the jaws are closed.
stages = [
    0.0, -0.12, 0.0, 0   % Lower.
    2.0, -0.12, 0.0, 1   % Grip.
    3.0, -0.11, -0.5, 1  % Tilt.
    4.5, 0.02, -0.5, 1   % Raise.
    6.5, 0.02, -0.5, 0   % Release.
];

link = hrc_connect();
gains = values(link.parameters, {'position_gain', 'first_grip', 'slip_gain', 'most_grip', 'force_gain'});
[position_gain, first_grip, slip_gain, most_grip, force_gain] = gains{:};
release_rate = link.parameters('release_rate');
[~, encoders] = ismember({'P0', 'P1', 'P2', 'P3', 'P4'}, link.outputs);
[~, slips] = ismember({'SLIP1', 'SLIP2'}, link.outputs);
[~, force] = ismember('FORCE1', link.outputs);
[~, motors] = ismember({'M0', 'M1', 'M2', 'M3', 'M4', 'GRIP'}, link.inputs);

slipped = 0;
grip = 0;
demands = zeros(numel(link.inputs), 1);
[going, time, read] = hrc_receive(link);
targets = read(encoders);
while going
    stage = stages(find(stages(:, 1) <= time, 1, 'last'), :);
    targets([1, 5]) = stage(2:3);
    if stage(4)
        slipped = slipped + max(read(slips)) * link.period;
        grip = min(first_grip + slip_gain * slipped, most_grip);
    else  % The grip eases, and the block slides out.
        grip = max(grip - release_rate * link.period, 0);
    end
    closing = -2;
    if grip > 0  % One motor closes both jaws.
        closing = 2 * grip + force_gain * (grip - read(force));
    end
    demands(motors) = [position_gain * (targets - read(encoders)); closing];
    hrc_send(link, time, demands);
    [going, time, read] = hrc_receive(link);
end
