% HySTER-1 in pixels. Thresholds are squared distances, in tenths of a pixel.

#include "../hyster1.lp".
#include "../tuned_on.lp".

assumes(space,"2d").
assumes(step,5).
assumes(step_microseconds,200000).
assumes(bridge,2).
assumes(needs_rate,false).
assumes(typical,"width 510 speed 21 coordinate 480").
assumes(scale(position),10).

#const contact = 518400.
#const jolt = 100.
#const other_jolt = 100.
#const stirring = 706.
#const resting = 25.
