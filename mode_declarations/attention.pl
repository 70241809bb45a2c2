% Where the point `gaze` is, now and a step before: the second paper's second study.

:- modeb(2, holds_in(topology(#relation,gaze,-object), +time)).
:- modeb(*, holds_in(topology(#relation,+object,+object), +time)).
:- modeb(*, holds_in(size(#relation,+object,+object), +time)).
:- modeb(*, any_attribute(+object,#value)).
:- modeb(1, time(consecutive,-time,+time)).
