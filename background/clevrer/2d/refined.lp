% The refined rules in pixels. Thresholds are in thousandths of a pixel.

#include "../refined.lp".
#include "../refined_tuned_on.lp".

assumes(space,"2d").
assumes(step,5).
assumes(step_microseconds,200000).
assumes(bridge,2).
assumes(needs_rate,false).
assumes(typical,"width 510 speed 21 coordinate 480").

#const contact = 19000.
#const close = 67000.
#const jolt = 1300.
#const near = 32000.
#const stirring = 1600.
#const starting = 2400.
#const resting = 700.
