//! Tests whether the outcome and the prediction covary given the columns outside a group.
//!
//! This is Shah and Peters' generalised covariance measure. Both are regressed on one basis, whose
//! terms are chosen for either, so the statistic's bias is the product of two small errors. It
//! trusts neither the model, nor the sampler, nor the refit. See docs/statistics.md.

use super::regression::{Regression, fit_as_needed};
use super::screen::{Evidence, Screen, standardised, strongest};
use super::selection::Projection;
use super::terms::{self, Input, Term};
use super::{Design, refinement::MOST_INPUTS};
use crate::Result;
use crate::math::{add_scaled, dot, ln};
use crate::pairs::even_runs;
use crate::runtime::Progress;
use crate::spread::Clusters;
use rayon::prelude::*;
use std::ops::Range;

const MOST_SELECTED: usize = 40;
const MOST_STRAIGHT_CANDIDATES: usize = 48;
/// Of the estimates of a group's columns, and of the references, how many join the basis, and
/// how many of those are bent.
const MOST_ESTIMATES: usize = 12;
const MOST_BENT_ESTIMATES: usize = 2;
/// Larger samples are adjusted in blocks, to bound the memory.
const BLOCK_VALUES: usize = 1 << 23;
const BLOCK_ROWS: Range<usize> = 4096..50_000;
/// Keeps a forest's probabilities of 0 and 1 at a moderate distance on the logit scale.
const LOGIT_MARGIN: f64 = 0.01;
/// A residual this small beside the prediction is the library's rounding.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Plain,
    /// Probabilities, which are closer to linear as logits.
    Logit,
    /// A quantile, which is about how often the outcome exceeds it.
    Quantile,
}

/// One prediction. Each part runs by output and then by row.
pub struct Trial<'a> {
    pub scale: Scale,
    /// For classes, their indicators.
    pub outcome: &'a [f64],
    pub prediction: &'a [f64],
    /// By group: a prediction that does not read it.
    pub references: Vec<&'a [f64]>,
    /// Whether the change in prediction also depends on the other columns in ways that no basis
    /// could follow: between two fits of a flexible learner, or across a sharp class boundary.
    pub is_tangled: bool,
}

pub struct Sample<'a> {
    pub weights: &'a [f64],
    pub clusters: Clusters,
    /// For each row, a number for the fit that predicted it. Equal ones are together.
    pub folds: &'a [i32],
}

/// By unit: the product of the residuals, the weight, and the leverage times the weight.
#[derive(Clone)]
struct Products(Vec<[f64; 3]>);

/// By group and trial: a statistic that is standard normal if the group adds nothing. It is minus
/// infinity if the prediction holds nothing of the group that the other columns do not.
pub fn statistics(
    design: &Design,
    groups: &[Vec<usize>],
    trials: &[Trial],
    sample: &Sample,
    progress: &Progress,
) -> Result<Vec<f64>> {
    let is_read = |&group: &usize| trials.iter().any(|one| one.references[group] != one.prediction);
    let read: Vec<usize> = (0..groups.len()).filter(is_read).collect();
    let mut statistics = vec![f64::NEG_INFINITY; groups.len() * trials.len()];
    if read.is_empty() {
        return Ok(statistics);
    }
    let chosen: Vec<Vec<usize>> = read.iter().map(|&group| groups[group].clone()).collect();
    let mut fits = fit_as_needed(design, &chosen, false, progress)?;
    // Leaving a row out subtracts a little of its own value. A basis that can hold all of a fit's
    // terms would recover the column from that, and has no need of it.
    fits.iter_mut()
        .filter(|fit| 3 * fit.terms.len() <= design.rows)
        .for_each(|fit| fit.leverage = 0.0);
    let mut fits = fits.into_iter();
    let fits: Vec<Vec<_>> =
        chosen.iter().map(|one| fits.by_ref().take(one.len()).collect()).collect();
    let empty = Products(vec![[0.0; 3]; sample.clusters.count()]);
    let mut totals = vec![vec![empty; trials.len()]; read.len()];
    let block_rows = (BLOCK_VALUES / design.terms().max(1)).clamp(BLOCK_ROWS.start, BLOCK_ROWS.end);
    for rows in even_runs(design.rows, block_rows) {
        let screen = Screen::new(design, rows.clone());
        let block = Block { design, screen: &screen, rows, sample };
        totals.par_iter_mut().zip(&read).zip(&fits).with_max_len(1).try_for_each(
            |((totals, &group), fits)| {
                let others = Others::new(&block, &groups[group], fits);
                for (trial, products) in trials.iter().zip(totals) {
                    block.add_products(trial, group, &others, products);
                }
                progress.check()
            },
        )?;
    }
    for (&group, totals) in read.iter().zip(&totals) {
        for (trial, products) in totals.iter().enumerate() {
            statistics[group * trials.len() + trial] = products.statistic();
        }
    }
    Ok(statistics)
}

impl Products {
    fn statistic(&self) -> f64 {
        let total = |part: usize| self.0.iter().map(|unit| unit[part]).sum::<f64>();
        let mean = total(0) / total(1);
        let square = |&[product, weight, leverage]: &[f64; 3]| {
            (product - mean * weight).powi(2) / (1.0 - leverage / weight).max(0.05)
        };
        let variance: f64 = self.0.iter().filter(|unit| unit[1] > 0.0).map(square).sum();
        if variance > 0.0 { total(0) / variance.sqrt() } else { f64::NEG_INFINITY }
    }
}

struct Block<'b, 'a> {
    design: &'b Design<'a>,
    screen: &'b Screen,
    rows: Range<usize>,
    sample: &'b Sample<'b>,
}

/// What the other columns say of a group.
struct Others<'g> {
    group: &'g [usize],
    /// Standardised estimates of its columns.
    estimates: Vec<Vec<f64>>,
    /// The terms that its networks read.
    inputs: Vec<usize>,
}

impl<'g> Others<'g> {
    fn new(block: &Block, group: &'g [usize], fits: &[Regression]) -> Self {
        // Those that are best explained could mislead most.
        let explained: Vec<f64> = fits.iter().map(|fit| 1.0 + fit.explained).collect();
        let fits = strongest(&explained, fits.len()).into_iter().map(|position| &fits[position]);
        let targets = fits.clone().flat_map(|fit| {
            (0..block.design.bases[fit.column].freedom()).map(move |target| (fit, target))
        });
        let estimate = |(fit, target): (&Regression, usize)| {
            standardised(fit.fitted(block.design, block.screen, target).into_iter())
        };
        let inputs = fits.flat_map(|fit| &fit.means).flat_map(|networks| networks.inputs.clone());
        Self {
            group,
            estimates: targets.take(MOST_ESTIMATES).map(estimate).collect(),
            inputs: inputs.take(MOST_INPUTS / 2).collect(),
        }
    }
}

fn bent<'t>(references: &'t [Vec<f64>], others: &'t Others) -> impl Iterator<Item = Input<'t>> {
    let first = [references, &others.estimates]
        .into_iter()
        .flat_map(|all| all.iter().take(MOST_BENT_ESTIMATES));
    first.map(|values| Input { values, is_numeric: true })
}

fn most_selected(rows: usize) -> usize {
    MOST_SELECTED.min(rows / 10)
}

/// Adds a group's `own` inputs, and at most `count` of their curves and products.
fn explain(projection: &mut Projection, own: &[Input], partners: &[&[f64]], count: usize) {
    let mut candidates: Vec<Term> = own.iter().map(|input| Term::Plain(input.values)).collect();
    for &input in own.iter().take(MOST_ESTIMATES) {
        projection.add(Term::Plain(input.values));
        candidates.extend(terms::curves(input));
        candidates.extend(partners.iter().map(|partner| Term::Product(input.values, partner)));
    }
    for (first, second) in terms::pairs(own.len().min(MOST_INPUTS)) {
        candidates.extend(terms::interactions(own[first], own[second]));
    }
    projection.select(candidates, count);
}

fn logits(probabilities: &[&[f64]]) -> Vec<Vec<f64>> {
    let rows = probabilities[0].len();
    let log = |probability: f64| ln(probability.max(0.0) + LOGIT_MARGIN);
    let base = |row: usize| match probabilities {
        [second] => log(1.0 - second[row]),
        all => all.iter().map(|class| log(class[row])).sum::<f64>() / all.len() as f64,
    };
    let bases: Vec<f64> = (0..rows).map(base).collect();
    let logit =
        |class: &&[f64]| class.iter().zip(&bases).map(|(&own, base)| log(own) - base).collect();
    probabilities.iter().map(logit).collect()
}

impl Block<'_, '_> {
    fn outputs<'v>(&self, values: &'v [f64]) -> Vec<&'v [f64]> {
        values.chunks(self.design.rows).map(|output| &output[self.rows.clone()]).collect()
    }

    /// Each output's outcome and then its change in prediction; the references for the basis; and
    /// the size of the prediction.
    fn targets(&self, trial: &Trial, group: usize) -> (Vec<Vec<f64>>, Vec<Vec<f64>>, f64) {
        let linked = |outputs: &[&[f64]]| match trial.scale {
            Scale::Logit => logits(outputs),
            _ => outputs.iter().map(|output| output.to_vec()).collect(),
        };
        let plain = self.outputs(trial.references[group]);
        let (predictions, references) = (linked(&self.outputs(trial.prediction)), linked(&plain));
        let mut targets = Vec::new();
        for ((outcome, prediction), reference) in
            self.outputs(trial.outcome).into_iter().zip(&predictions).zip(&references)
        {
            let observed = |(&outcome, &reference): (&f64, &f64)| {
                if trial.scale == Scale::Quantile {
                    f64::from(outcome > reference)
                } else {
                    outcome
                }
            };
            targets.push(outcome.iter().zip(reference).map(observed).collect());
            targets
                .push(prediction.iter().zip(reference).map(|(own, other)| own - other).collect());
        }
        let unlinked = plain.into_iter().filter(|_| trial.scale == Scale::Logit);
        let both = references.iter().map(Vec::as_slice).chain(unlinked).take(MOST_ESTIMATES);
        let spread = |output: &Vec<f64>| crate::math::standard_error(output) * output.len() as f64;
        let size = predictions.iter().map(spread).fold(0.0, f64::max);
        (targets, both.map(|values| standardised(values.iter().copied())).collect(), size)
    }

    fn add_products(&self, trial: &Trial, group: usize, others: &Others, products: &mut Products) {
        let weights = &self.sample.weights[self.rows.clone()];
        let (targets, references, size) = self.targets(trial, group);
        let mut projection = Projection::new(weights, targets);
        let inputs = self.start(&mut projection, &references, others);
        let candidates = self.candidates(&projection, &inputs, &references, others);
        let count = most_selected(self.rows.len());
        projection.select(candidates.clone(), count);
        if trial.is_tangled {
            let partners = inputs.iter().map(|input| input.values);
            let partners: Vec<_> =
                partners.chain(bent(&references, others).map(|one| one.values)).collect();
            self.keep_own_part(&mut projection, &partners, others.group);
            projection.select(candidates, count / 2);
        }
        let is_left = |pair: &&[Vec<f64>]| projection.squares(&pair[1]).sqrt() > ROUNDING * size;
        let pairs: Vec<_> = projection.residuals.chunks(2).filter(is_left).collect();
        let units: Vec<usize> = self.rows.clone().map(|row| self.sample.clusters.of(row)).collect();
        let mut sizes = vec![0.0; products.0.len()];
        for (row, (&unit, weight)) in units.iter().zip(weights).enumerate() {
            products.0[unit][0] +=
                weight * pairs.iter().map(|pair| pair[0][row] * pair[1][row]).sum::<f64>();
            products.0[unit][1] += weight;
        }
        // A unit's leverage is that of its mean.
        for direction in &projection.basis {
            for ((&unit, weight), value) in units.iter().zip(weights).zip(direction) {
                sizes[unit] += weight * value;
            }
            for &unit in &units {
                products.0[unit][2] += std::mem::take(&mut sizes[unit]).powi(2);
            }
        }
    }

    /// Adds the terms that are always in the basis, and returns the inputs among them.
    fn start(
        &self,
        projection: &mut Projection,
        references: &[Vec<f64>],
        others: &Others,
    ) -> Vec<Input<'_>> {
        for values in references.iter().chain(&others.estimates) {
            projection.add(Term::Plain(values));
        }
        let evidence = self.screen.evidence(&projection.residuals, others.group);
        let mut scores: Vec<f64> = evidence.iter().map(Evidence::total).collect();
        others.inputs.iter().for_each(|&term| scores[term] = f64::MAX);
        let inputs: Vec<Input> = strongest(&scores, MOST_INPUTS)
            .into_iter()
            .map(|term| self.screen.input(term))
            .collect();
        for input in &inputs {
            projection.add(Term::Plain(input.values));
        }
        inputs
    }

    fn candidates<'t>(
        &'t self,
        projection: &Projection,
        inputs: &[Input<'t>],
        references: &'t [Vec<f64>],
        others: &'t Others,
    ) -> Vec<Term<'t>> {
        let evidence = self.screen.evidence(&projection.residuals, others.group);
        let slopes: Vec<f64> = evidence.iter().map(|one| one.straight).collect();
        let straight = strongest(&slopes, MOST_STRAIGHT_CANDIDATES);
        let mut candidates: Vec<Term> =
            straight.into_iter().map(|term| Term::Plain(self.screen.term(term))).collect();
        candidates
            .extend(inputs.iter().copied().chain(bent(references, others)).flat_map(terms::curves));
        for (first, second) in terms::pairs(inputs.len()) {
            candidates.extend(terms::interactions(inputs[first], inputs[second]));
        }
        candidates
    }

    /// Reduces each change in prediction to a simple function of what the basis leaves of the
    /// group's own terms, and of their products with some `partners`. Such a function has a mean
    /// near zero whatever the other columns are.
    fn keep_own_part(&self, projection: &mut Projection, partners: &[&[f64]], group: &[usize]) {
        let mut rest =
            projection.extended(projection.residuals.iter().skip(1).step_by(2).cloned().collect());
        let terms = group.iter().flat_map(|&column| self.design.linear[column].clone());
        let remainder = |term: usize| {
            let left = projection.remainder(Term::Plain(self.screen.term(term)));
            let is_left = dot(&left, &left) > ROUNDING * ROUNDING * left.len() as f64;
            is_left.then(|| (standardised(left.into_iter()), self.screen.input(term).is_numeric))
        };
        let remainders: Vec<_> = terms.filter_map(remainder).collect();
        // A function shared between folds would be fitted to models that saw each row's outcome.
        let folds = &self.sample.folds[self.rows.clone()];
        for fold in folds.chunk_by(|a, b| a == b) {
            let within = |(values, _): &(Vec<f64>, bool)| -> Vec<f64> {
                values
                    .iter()
                    .zip(folds)
                    .map(|(value, own)| value * f64::from(*own == fold[0]))
                    .collect()
            };
            let values: Vec<_> = remainders.iter().map(within).collect();
            let own = values
                .iter()
                .zip(&remainders)
                .map(|(values, &(_, is_numeric))| Input { values, is_numeric });
            explain(&mut rest, &own.collect::<Vec<_>>(), partners, most_selected(fold.len()));
        }
        for (change, rest) in
            projection.residuals.iter_mut().skip(1).step_by(2).zip(&rest.residuals)
        {
            add_scaled(change, -1.0, rest);
        }
    }
}
