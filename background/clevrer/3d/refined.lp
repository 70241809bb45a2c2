% The refined rules on the floor. Thresholds are in thousandths of a floor unit.

#include "../refined.lp".
#include "../refined_tuned_on.lp".

assumes(space,"3d").
assumes(step,5).
assumes(step_microseconds,200000).
assumes(bridge,2).
assumes(needs_rate,false).
assumes(typical,"width 6.9 speed 0.3 coordinate 3.7").

#const contact = 425.
#const close = 555.
#const jolt = 9.
#const near = 460.
#const stirring = 21.
#const starting = 30.
#const resting = 9.
