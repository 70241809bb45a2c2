#!/usr/bin/env bash
# Learns the shipped rule set `learned` again, in one space: benchmarks/learn_shipped.sh 3d
# The shipped files also have a few edits for longer recordings, which are marked there.
set -euo pipefail
space=${1:?name the space, 3d or 2d}
clevrer=${HYSTER_DATA:?set it to the folder that holds clevrer/}/clevrer
rules=$(cd "$(dirname "$0")/../background/clevrer" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# CLEVRER's tracks label only collisions. The other events come from simulated scenes, whose labels are exact.
hyster simulate --out "$scratch/sim" --scenes 500 --seed 9 --noise 0.001
simulated=("$scratch/sim/tracks" --labels "$scratch/sim/events.csv" tolerance=0 "space=$space")
hyster learn "${simulated[@]}" --event entry --event exit --modes passage --out "$scratch/passage.lp"
hyster learn "${simulated[@]}" --event move --event stop --modes motion --out "$scratch/motion.lp"

# A missed collision breaks a chain of causes, so for questions it is worse than a false one.
hyster learn "$clevrer/learn" --event collision --out "$scratch/collision.lp" learner.miss_weight=3 "space=$space"

# Whether an object moves at the start is no event, so it is not learned. Its threshold starts from the move rule's.
first=$(sed -n 's/^#const min_speed = \([0-9]*\).*/\1/p' "$scratch/motion.lp")
echo "#const moving_at_first = $first. initially(moving(A)) :- speed(A,0,Speed), Speed >= moving_at_first." \
  >"$scratch/initially.lp"
# Tracks that state no frame rate are taken to have CLEVRER's.
echo "assumes(needs_rate,false)." >>"$scratch/initially.lp"

hyster tune "$clevrer/tune/tracks" --questions "$clevrer/tune/questions.json" --out "$scratch/learned.lp" \
  --rules "$scratch/initially.lp" --rules "$scratch/passage.lp" --rules "$scratch/motion.lp" \
  --rules "$scratch/collision.lp"
cp "$scratch/learned.lp" "$rules/$space/learned.lp"
