//! The concordance index for right-censored times.
//!
//! The rows are passed in ascending order of risk. Each asks how many of those before it, which
//! have a lower risk, it outlived or was outlived by.

use super::ties::Ranking;
use crate::math::{add_scaled, array, order_key, sum_rows};

/// What a survival outcome holds besides its times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Survival<'a> {
    /// 0 where the time was censored. Otherwise the weight of the pairs in which this row's event
    /// comes first: 1 for Harrell's index.
    pub events: &'a [f64],
    /// If given, a row is compared only with events after its start.
    pub starts: Option<&'a [f64]>,
    /// Rows are compared only with those that have the same number here.
    pub strata: Option<&'a [i32]>,
    /// Whether a higher prediction means a later event, not an earlier one.
    pub predicts_time: bool,
}

/// The children of a node. One vector instruction updates them all, without a branch.
const WIDTH: usize = 8;

/// Each stratum has a tree in heap order. A row's leaf is the number of distinct event times that
/// it outlived, so an event is comparable with just the rows at later leaves.
#[derive(Clone, Copy, Default)]
struct Subject {
    root: u32,
    leaf: u32,
    weight: f64,
    /// As in [`Survival::events`].
    event: f64,
}

/// For each child, the weight passed so far under its siblings.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node {
    earlier_events: [f64; WIDTH],
    later_rows: [f64; WIDTH],
}

/// For each child, 1 for the siblings that see it as earlier, and for those that see it as later.
static SEEN_BY: [Node; WIDTH] = {
    let mut nodes = [Node { earlier_events: [0.0; WIDTH], later_rows: [0.0; WIDTH] }; WIDTH];
    let mut pair = 0;
    while pair < WIDTH * WIDTH {
        let (low, high) = (pair / WIDTH, pair % WIDTH);
        if low < high {
            nodes[low].earlier_events[high] = 1.0;
            nodes[high].later_rows[low] = 1.0;
        }
        pair += 1;
    }
    nodes
};

impl Subject {
    /// Gives the weight of the passed rows that this one outlived, and that outlived its event.
    /// With `PASS` it joins them, which does not change its own answer.
    #[inline(always)]
    fn meet<const PASS: bool>(self, nodes: &mut [Node]) -> (f64, f64) {
        let (tree, event_weight) = (&mut nodes[self.root as usize..], self.weight * self.event);
        let (mut position, mut earlier, mut later) = (self.leaf as usize, 0.0, 0.0);
        // Knowing that some lanes are always zero, the compiler would load the rest piecemeal.
        let seen_by = std::hint::black_box(&SEEN_BY);
        while position > 0 {
            let child = (position - 1) % WIDTH;
            position = (position - 1) / WIDTH;
            let (node, seen) = (&mut tree[position], &seen_by[child]);
            earlier += node.earlier_events[child];
            later += node.later_rows[child];
            if PASS {
                *node = Node {
                    earlier_events: array(|at| {
                        node.earlier_events[at] + event_weight * seen.earlier_events[at]
                    }),
                    later_rows: array(|at| node.later_rows[at] + self.weight * seen.later_rows[at]),
                };
            }
        }
        (earlier, later * self.event)
    }
}

struct Subjects {
    exits: Vec<Subject>,
    /// Empty, or for each row one of opposite weight that was censored at its start. That cancels
    /// the row's pairs with the events up to then.
    entries: Vec<Subject>,
}

impl Subjects {
    #[inline(always)]
    fn meet<const PASS: bool>(&self, row: u32, nodes: &mut [Node]) -> (f64, f64) {
        let (earlier, later) = self.exits[row as usize].meet::<PASS>(nodes);
        match self.entries.get(row as usize) {
            Some(entry) => (earlier - entry.meet::<PASS>(nodes).0, later),
            None => (earlier, later),
        }
    }
}

/// All that the index needs and that no prediction changes.
pub struct Timeline {
    subjects: Subjects,
    nodes: usize,
    /// For each row, the weight of the events that it outlived, and of all that it is compared with.
    outlived: Vec<f64>,
    comparable: Vec<f64>,
    predicts_time: bool,
}

impl Timeline {
    pub fn new(times: &[f64], survival: Survival, weights: &[f64]) -> Self {
        let (subjects, count) = place(times, survival, weights);
        let mut nodes = vec![Node::default(); count];
        let rows = 0..times.len() as u32;
        for row in rows.clone() {
            subjects.meet::<true>(row, &mut nodes);
        }
        let met = rows.map(|row| subjects.meet::<false>(row, &mut nodes));
        let (outlived, comparable) = met.map(|(earlier, later)| (earlier, earlier + later)).unzip();
        Self { subjects, nodes: count, outlived, comparable, predicts_time: survival.predicts_time }
    }

    /// Gives the index, and writes its slope in each row's weight.
    #[inline(always)]
    pub fn concordance(&self, ranking: &Ranking, weights: &[f64], slopes: &mut [f64]) -> f64 {
        let mut nodes = vec![Node::default(); self.nodes];
        let net = |(earlier, later): (f64, f64)| later - earlier;
        for tied in ranking.groups() {
            if let &[row] = tied {
                slopes[row as usize] = net(self.subjects.meet::<true>(row, &mut nodes));
                continue;
            }
            // Tied rows count half: the mean of the answers without them and with them.
            for &row in tied {
                slopes[row as usize] = net(self.subjects.meet::<false>(row, &mut nodes));
            }
            for &row in tied {
                self.subjects.meet::<true>(row, &mut nodes);
            }
            for &row in tied {
                let with = net(self.subjects.meet::<false>(row, &mut nodes));
                slopes[row as usize] = (slopes[row as usize] + with) / 2.0;
            }
        }
        // The events that a row outlived and that were not passed before it have a higher risk.
        add_scaled(slopes, 1.0, &self.outlived);
        // Each pair is counted at both of its rows.
        let weighted = |[weight, count]: [f64; 2]| weight * count;
        let counted = sum_rows([weights, &self.comparable], weighted);
        let index = sum_rows([weights, slopes], weighted) / counted;
        let scale = if self.predicts_time { -2.0 } else { 2.0 } / counted;
        for (slope, comparable) in slopes.iter_mut().zip(&self.comparable) {
            *slope = scale * (*slope - index * comparable);
        }
        if self.predicts_time { 1.0 - index } else { index }
    }
}

/// The rows' places in the trees, and the number of nodes in all.
fn place(times: &[f64], survival: Survival, weights: &[f64]) -> (Subjects, usize) {
    let count = times.len();
    // The entries follow the exits.
    let times = [times, survival.starts.unwrap_or_default()].concat();
    let event = |at: usize| if at < count { survival.events[at] } else { 0.0 };
    // A row censored at the time of an event outlived it; two events at one time are not comparable.
    let moment = |row: usize| Moment {
        stratum: survival.strata.map_or(0, |strata| strata[row % count]),
        time: order_key(times[row]),
        is_censored: event(row) == 0.0,
    };
    let mut order: Vec<(Moment, usize)> = (0..times.len()).map(|row| (moment(row), row)).collect();
    order.sort_unstable();
    let (mut subjects, mut root) = (vec![Subject::default(); times.len()], 0);
    for stratum in order.chunk_by(|a, b| a.0.stratum == b.0.stratum) {
        let moments = || stratum.chunk_by(|a, b| a.0 == b.0);
        let leaves = 1 + moments().filter(|rows| !rows[0].0.is_censored).count();
        // The leaves all lie on the first level that has room for them.
        let (mut leaf, mut room) = (0, 1);
        while room < leaves {
            (leaf, room) = (leaf + room, room * WIDTH);
        }
        for rows in moments() {
            let is_event = !rows[0].0.is_censored;
            for &(_, row) in rows {
                let weight = if row < count { weights[row] } else { -weights[row - count] };
                let event = event(row);
                subjects[row] = Subject { root: root as u32, leaf: leaf as u32, weight, event };
            }
            leaf += usize::from(is_event);
        }
        root += leaf.div_ceil(WIDTH);
    }
    let entries = subjects.split_off(count);
    (Subjects { exits: subjects, entries }, root)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    stratum: i32,
    time: i64,
    is_censored: bool,
}
