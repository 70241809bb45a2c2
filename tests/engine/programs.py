"""Random programs, from conditions of every kind that the engine compiles."""

from hypothesis import strategies as st

HELPERS = """
#const limit = 500.
near(A,B,T) :- distance(A,B,T,D), D <= limit.
lively(A,T) :- speed(A,T,S), S > 150.
lively(A,T) :- acceleration(A,T,K), K > 250.
lately(A,T+K) :- lively(A,T), K = 1..3.
alone(A,T) :- on_camera(A,T), not near(A,_,T).
ready(A,T) :- holdsAt(f(A),T), on_camera(A,T).
ever_lively(A) :- lively(A,_).
seen_by(A,T) :- on_camera(A,T).
seen_by(A,T+1) :- seen_by(A,T), time(T+1).
neighbours(A,T,N) :- on_camera(A,T), N = #count { B : near(A,B,T) }.
worth(red,3). worth(blue,-2). worth(green,1). worth(1,1). worth(2,2).
earns(card(A),1,3,T) :- lively(A,T).
earns(card(A),2,-2,T) :- alone(A,T).
earns(card(A),near(b),1,T) :- near(A,b,T).
"""
OF_THE_SCENE = [
    "on_camera(X,T)",
    "not on_camera(X,T-1)",
    "on_camera(X,T+2)",
    "lively(X,T)",
    "not lively(X,T+1)",
    "lately(X,T)",
    "not lately(X,T)",
    "alone(X,T)",
    "color(X,red)",
    "not color(X,_)",
    "color(X,T-1,CX), CX != blue",
    "X != b",
    "X < 10",
    "disp_greater(9000,X,T,UX), next_time(T,UX)",
    "velocity_change(limit*20,X,T)",
    "speed_gain(X,T,GX), GX/40 = -1",
    "x(X,T,PX), (PX-500)\\7 < -2",
    "not ever_lively(X)",
    "not seen_by(X,T-1)",
    "distance(X,b,T,DX), DX < 600",
    "lively(X,WX), WX > T, WX <= T+3",
    "not lively(X,T-(1..2))",
]
AGGREGATES = [
    "#count { O : near(X,O,T) } >= 1",
    "not 1 <= #count { O : near(X,O,T); O,1 : lively(O,T), O != X } <= 2",
    "neighbours(X,T,1)",
    "not neighbours(X,T+1,0)",
    "MX = #min { D : distance(X,_,T,D) }, MX > 400",
    "#max { S,O : speed(O,T,S) } < 100",
    "#max { O : on_camera(O,T) } = X",
    "#sum { W,O : on_camera(O,T), color(O,K), worth(K,W) } > 0",
    "#sum+ { W : color(_,K), worth(K,W); 1,X : lively(X,T) } = 3",
    "#count { U : lively(X,U), U < T } > 1",
]
OPERATORS = [
    "sometime(lively(X),-2,1,T)",
    "not sometime(near(X,_),1,3,T)",
    "always(on_camera(X),-2,0,T)",
    "not always(below(speed(X),200),0,2,T-1)",
    "for_share(no(lively(X)),600,-3,1,T)",
    "sometime(no(at_least(distance(X,b),limit)),0,0,T)",
    "always(has(color(X),red),-1,1,T)",
    "peak(speed(X),on_camera(X),2,T)",
    "not trough(x(X),lively(X),3,T)",
    "bout(lively(X),alone(X),2,1,T)",
    "points(card(X),-1,2,T,SX), SX > 300",
]
OF_FLUENTS = [
    "ready(X,T)",
    "not ready(X,T)",
    "holdsAt(f(X),T)",
    "not holdsAt(f(X),T)",
    "holdsAt(g(X),T-1)",
    "not holdsAt(g(X),T)",
    "not holdsAt(span(X),T)",
    "holdsAt(pair(X,OX),T)",
    "holdsAt(g(QX),T), QX != X",
    "not holdsAt(pair(_,X),T)",
    "near(X,NX,T), not holdsAt(f(NX),T)",
    "happens(p(X),T-1)",
    "not happens(q(X),T-2)",
    "not sometime(happens(p(X)),-3,-1,T)",
]
# These may make an event depend on itself in the same step, or on its own future. Then clingo takes that stratum.
OF_EVENTS = [
    "happens(p(X),T)",
    "not happens(q(X),T)",
    "during(span(X),T)",
    "not during(f(X),T)",
    "happens(end(span(X)),T)",
    "happens(q(X),VX), VX > T, VX < T+4",
    "next_event(p(X),T,NUX), NUX < T+5",
    "not last_event(q(X),T,_)",
    "last_event(r(_,X),T,_)",
    "#count { O : holdsAt(f(O),T) } >= 2",
    "always(holdsAt(g(X)),-1,0,T)",
    "not happens(three(X,_,_),T)",
]
ABOUT_TWO = ["near(A,B,T)", "A < B", "euc_distance(400000,A,B,T)", "not near(A,B,T-1)", "not holdsAt(pair(A,B),T)"]
ABOUT_NONE = ["T > 3", "T\\3 = 0", "holdsAt(flag,T)", "not holdsAt(flag,T)", "lively(Z,T)", "holdsAt(g(Y),T)"]
HEADS = {
    "p(A)": "A",
    "q(A)": "A",
    "start(span(A))": "A",
    "end(span(A))": "A",
    "r(A,B)": "AB",
    "r(A,kitchen)": "A",
    "start(meeting(A,B))": "AB",
    "end(meeting(A,B))": "AB",
    "three(A,B,C)": "ABC",
    "start(trio(A,B,C))": "ABC",
    "tick": "",
}
EFFECTS = [
    f"{effect}({event},{fluent}) :- {', '.join(f'object({name})' for name in 'AB' if name in event + fluent)}.".replace(
        " :- .", "."
    )
    for effect in ("initiates", "terminates")
    for event in ("p(A)", "q(A)", "r(A,B)", "tick", "end(span(A))")
    for fluent in ("f(A)", "g(A)", "pair(A,B)", "flag")
] + ["initiates(p(A),g(B)) :- color(A,C), color(B,C)."]
# Every event and fluent that a clause may mention is defined, though these clauses never apply.
DEFINITIONS = """
happens(p(A),T) :- on_camera(A,T), T < 0.  happens(q(A),T) :- on_camera(A,T), T < 0.
happens(r(A,A),T) :- on_camera(A,T), T < 0.  happens(three(A,A,A),T) :- on_camera(A,T), T < 0.
happens(start(span(A)),T) :- on_camera(A,T), T < 0.
initially(f(A)) :- color(A,red).  initially(g(A)) :- lively(A,0).
initially(pair(A,B)) :- near(A,B,0).  initially(flag) :- on_camera(b,0).
"""
CHAINS = [
    "happens(q(A),T+1) :- happens(p(A),T), not on_camera(A,T+1).",
    "happens(q(A),T+2) :- happens(p(A),T), holdsAt(f(A),T), time(T).",
    "happens(start(span(A)),T) :- happens(p(A),T-1).",
    "happens(tick,T-1) :- lively(_,T).",
]


@st.composite
def clauses(draw, *kinds):
    head = draw(st.sampled_from(list(HEADS)))
    names = HEADS[head]
    groups = [[text.replace("X", name) for name in names for text in kind] for kind in kinds]
    groups = [*filter(None, groups), ABOUT_NONE + ABOUT_TWO * (len(names) // 2)]
    conditions = st.sampled_from(groups).flatmap(st.sampled_from)
    body = draw(st.lists(conditions, min_size=1, max_size=3, unique=True))
    return f"happens({head},T) :- {', '.join(['time(T)', *(f'object({name})' for name in names), *body])}."


@st.composite
def programs(draw, *kinds):
    rules = draw(st.lists(clauses(*kinds), min_size=1, max_size=6))
    rules += draw(st.lists(st.sampled_from(CHAINS), max_size=1))
    return "\n".join([HELPERS, DEFINITIONS, *rules, *sorted(draw(st.sets(st.sampled_from(EFFECTS), max_size=8)))])
