% HySTER-0 on the floor. Thresholds are squared distances, in thousandths of a floor unit.

#include "../hyster0.lp".
#include "../tuned_on.lp".

assumes(space,"3d").
assumes(step,5).
assumes(step_microseconds,200000).
assumes(bridge,2).
assumes(needs_rate,false).
assumes(typical,"width 6.9 speed 0.3 coordinate 3.7").
assumes(scale(position),1000).

#const contact = 491400.
#const jolt = 341.
#const other_jolt = 341.
#const stirring = 1525.
#const resting = 50.
