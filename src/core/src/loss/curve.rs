//! Areas under the curves that a falling threshold draws: ROC, and precision against recall.

use super::average::{Average, Classes};
use super::ties::{Ranking, Ties};
use crate::math::sum_rows;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Area {
    Roc,
    /// The gain curve's area over that of a perfect one, which is twice `Roc` less one.
    Gain,
    /// By trapezoids, starting from a precision of 1.
    PrecisionRecall,
    /// The same curve by rectangles.
    AveragePrecision,
}

/// The curves of one prediction. With two classes, a single output is about the second.
pub struct Curves<'a> {
    pub classes: &'a Classes,
    pub weights: &'a [f64],
    pub ties: Ties,
    pub predictions: &'a [f64],
}

impl Curves<'_> {
    /// Gives the average area of the classes that occur, and writes its slope in each row's weight.
    #[inline(always)]
    pub fn area(&self, area: Area, average: Average, slopes: &mut [f64]) -> f64 {
        let Classes { of_row, totals } = self.classes;
        let Some(shares) = average.shares(totals, |class| totals[class] > 0.0) else {
            return f64::NAN;
        };
        slopes.fill(0.0);
        let (mut areas, mut curve) = (vec![0.0; totals.len()], Curve::new(of_row.len()));
        for (class, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            curve.draw(&self.descending(class), class, self.classes, self.weights);
            areas[class] = match area {
                Area::Roc => curve.roc(1.0),
                Area::Gain => curve.roc(2.0) - 1.0,
                Area::PrecisionRecall => curve.precision_recall(0.5),
                Area::AveragePrecision => curve.precision_recall(1.0),
            };
            for (slope, &cell) in slopes.iter_mut().zip(&curve.cells) {
                *slope += share * curve.slopes.as_flattened()[cell];
            }
        }
        let (mean, by_class) = average.combine(totals, &shares, &areas);
        if average == Average::Weighted {
            self.add_by_class(&by_class, slopes);
        }
        mean
    }

    /// The same for Hand and Till's AUC. The weights must give every class the same total: each
    /// class's area against the rest is then the mean of its areas against each other class.
    #[inline(always)]
    pub fn pairwise_auc(&self, slopes: &mut [f64]) -> f64 {
        let Classes { of_row, totals } = self.classes;
        let is_single = self.predictions.len() == of_row.len();
        let average = if is_single { Average::Event(1) } else { Average::Macro };
        let auc = self.area(Area::Roc, average, slopes);
        // A row gains weight at the cost of its class. Between two classes, that changes nothing.
        if totals.len() > 2 {
            let mut by_class = vec![0.0; totals.len()];
            for ((slope, weight), &class) in slopes.iter().zip(self.weights).zip(of_row) {
                by_class[class as usize] -= weight * slope;
            }
            for (slope, total) in by_class.iter_mut().zip(totals) {
                *slope /= total.max(f64::MIN_POSITIVE);
            }
            self.add_by_class(&by_class, slopes);
        }
        auc
    }

    #[inline(always)]
    fn add_by_class(&self, by_class: &[f64], slopes: &mut [f64]) {
        for (slope, &class) in slopes.iter_mut().zip(&self.classes.of_row) {
            *slope += by_class[class as usize];
        }
    }

    /// The rows, from the most like `class` to the least.
    #[inline(always)]
    fn descending(&self, class: usize) -> Ranking {
        let rows = self.weights.len();
        let is_single = self.predictions.len() == rows;
        let output = if is_single { 0 } else { class };
        let ascending = self.ties.ranked(&self.predictions[output * rows..][..rows]);
        // Ranking one minus the second class's probability would tie all its small values.
        if is_single && class == 0 { ascending } else { ascending.reversed() }
    }
}

/// One class against the rest. Each step of the threshold passes some tied rows.
struct Curve {
    steps: usize,
    /// The weight passed before each step, and after the last.
    events: Vec<f64>,
    others: Vec<f64>,
    /// For each step, the area's slope in the weight of one of its others, and of its events.
    slopes: Vec<[f64; 2]>,
    /// Each row's place among those slopes.
    cells: Vec<usize>,
}

impl Curve {
    #[inline(always)]
    fn new(rows: usize) -> Self {
        Self {
            steps: 0,
            events: vec![0.0; rows + 1],
            others: vec![0.0; rows + 1],
            slopes: vec![[0.0; 2]; rows],
            cells: vec![0; rows],
        }
    }

    #[inline(always)]
    fn draw(&mut self, ranking: &Ranking, event: usize, classes: &Classes, weights: &[f64]) {
        // The compiler would turn a comparison into a branch, and mispredict half of the rows.
        let is_event: Vec<f64> = (0..classes.totals.len()).map(|k| f64::from(k == event)).collect();
        let classes = &classes.of_row;
        let rows = classes.len();
        let (weights, cells) = (&weights[..rows], &mut self.cells[..rows]);
        let (events_after, others_after) = (&mut self.events[1..=rows], &mut self.others[1..=rows]);
        let (mut step, mut events, mut others) = (0, 0.0, 0.0);
        for (&row, &tied) in ranking.rows.iter().zip(&ranking.tied) {
            let (weight, class) = (weights[row as usize], classes[row as usize] as usize);
            let own = weight * is_event[class];
            events += own;
            others += weight - own;
            (events_after[step], others_after[step]) = (events, others);
            cells[row as usize] = 2 * step + usize::from(class == event);
            step += usize::from(!tied);
        }
        self.steps = step;
    }

    /// The area under the ROC curve, times `scale`. Sets the slopes.
    #[inline(always)]
    fn roc(&mut self, scale: f64) -> f64 {
        let steps = self.steps;
        let (events, others) = (&self.events[..=steps], &self.others[..=steps]);
        let (all_events, all_others) = (events[steps], others[steps]);
        let per_pair = scale / (all_events * all_others);
        let columns = [&events[..steps], &events[1..], &others[..steps], &others[1..]];
        let area =
            per_pair * sum_rows(columns, |[low, high, from, to]| (to - from) * (low + high)) / 2.0;
        let (per_event, per_other) = (area / all_events, area / all_others);
        for (step, slopes) in self.slopes[..steps].iter_mut().enumerate() {
            let events_above = (events[step] + events[step + 1]) / 2.0;
            let others_below = all_others - (others[step] + others[step + 1]) / 2.0;
            *slopes = [events_above * per_pair - per_other, others_below * per_pair - per_event];
        }
        area
    }

    /// The area under precision against recall. Sets the slopes. A step's height is the precision
    /// after it times `after`, and for the rest that before it.
    #[inline(always)]
    fn precision_recall(&mut self, after: f64) -> f64 {
        let (steps, before) = (self.steps, 1.0 - after);
        let (events, others) = (&self.events[..=steps], &self.others[..=steps]);
        let (mut inverses, mut precisions) = (vec![0.0; steps + 1], vec![0.0; steps + 1]);
        let points = inverses.iter_mut().zip(&mut precisions).zip(events.iter().zip(others));
        for ((inverse, precision), (events, others)) in points {
            let is_empty = f64::from(events + others == 0.0);
            *inverse = (1.0 - is_empty) / (events + others + is_empty);
            *precision = events * *inverse + is_empty;
        }
        let per_event = 1.0 / events[steps];
        let columns = [&events[..steps], &events[1..], &precisions[..steps], &precisions[1..]];
        let area = per_event
            * sum_rows(columns, |[from, to, first, last]| {
                (to - from) * (before * first + after * last)
            });
        // A row takes part in the precision after its own step, and after every later one.
        let (mut raised, mut lowered, mut next_width) = (0.0, 0.0, 0.0);
        for (step, slopes) in self.slopes[..steps].iter_mut().enumerate().rev() {
            let width = events[step + 1] - events[step];
            let leverage = (after * width + before * next_width) * inverses[step + 1];
            raised += leverage;
            lowered += leverage * precisions[step + 1];
            next_width = width;
            let height = before * precisions[step] + after * precisions[step + 1];
            *slopes = [-lowered * per_event, (raised - lowered + height - area) * per_event];
        }
        area
    }
}
