% Symmetry in how people are placed in a frame: the second paper's first study.
% #object is an object that most scenes have under one name, such as center_axis.

:- modeb(1, holds_in(distance(#relation,#object,-object,-object), +time)).
:- modeb(*, holds_in(size(#relation,+object,+object), +time)).
:- modeb(*, holds_in(topology(#relation,+object,+object), +time)).
:- modeb(*, holds_in(facing(#relation,+object,+object), +time)).
:- modeb(*, holds_in(direction(#relation,+object,+object), +time)).
:- modeb(*, any_attribute(+object,#value)).
