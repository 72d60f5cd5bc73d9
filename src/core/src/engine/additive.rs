//! The engine for models whose score is a sum of one term for each column.
//!
//! A group's contribution to the score is computed once for each row. A permuted
//! prediction is then a gather, an add and the inverse link.

use super::native::{Group, Inputs, NativeEngine, Pair};
use super::{ClosedForm, Engine, Footprint, for_each_tally};
use crate::loss::{Measure, RowLoss};
use crate::output::Output;
use crate::pairs::{Strata, even_runs};
use crate::perturbation::Perturbation;
use crate::runtime::{Progress, Runtime};
use crate::tally::{Baseline, Sums, Tally};
use crate::{Result, Table};

/// Few enough rows for their scores to stay in the fastest cache.
const RUN_ROWS: usize = 1024;

pub struct Additive<'a> {
    inputs: Inputs<'a>,
    /// One row for each score, one column for each input column.
    coefficients: Table<'a, f64>,
    /// The scores of the untouched rows, with intercept, offsets and all other terms.
    scores: &'a [f64],
    output: Output,
    baseline: Vec<f64>,
}

impl<'a> Additive<'a> {
    pub fn new(
        mut inputs: Inputs<'a>,
        coefficients: Table<'a, f64>,
        scores: &'a [f64],
        output: Output,
    ) -> Self {
        inputs
            .retain_members(|column| coefficients.column(column).iter().any(|&value| value != 0.0));
        let mut baseline = scores.to_vec();
        output.apply(&mut baseline, inputs.rows);
        Self { inputs, coefficients, scores, output, baseline }
    }

    /// What the group adds to each score of each row.
    fn contribution(&self, group: &Group) -> Vec<f64> {
        let mut contribution = vec![0.0; self.scores.len()];
        for member in &group.members {
            let values = self.inputs.read(member.column);
            for (sums, coefficient) in contribution
                .chunks_mut(self.inputs.rows)
                .zip(self.coefficients.column(member.column))
            {
                sums.iter_mut()
                    .zip(values.iter())
                    .for_each(|(sum, value)| *sum += coefficient * value);
            }
        }
        contribution
    }

    /// The group's contribution to one score of `row` when it meets `donor`.
    #[inline(always)]
    fn received(&self, group: &Group, score: usize, row: usize, donor: usize) -> f64 {
        group.members.iter().fold(0.0, |sum, &member| {
            sum + self.coefficients[[score, member.column]]
                * self.inputs.received(group, member, row, donor)
        })
    }

    fn run_group(&self, tally: &mut Tally, progress: &Progress) -> Result<()> {
        let (group, all_rows) = (&self.inputs.groups[tally.group], self.inputs.rows);
        if group.members.is_empty() {
            return progress.advance(tally.share);
        }
        tally.moved = true;
        let contribution = self.contribution(group);
        let mut scores = Vec::new();
        for slot in 0..tally.pairs.slots() {
            for rows in even_runs(all_rows, RUN_ROWS) {
                let donors = tally.pairs.donors(slot, rows.clone());
                scores.clear();
                for (score, (before, own)) in
                    self.scores.chunks(all_rows).zip(contribution.chunks(all_rows)).enumerate()
                {
                    let pairs =
                        before[rows.clone()].iter().zip(&own[rows.clone()]).zip(donors.iter());
                    match group.perturbation {
                        Perturbation::Swap => {
                            scores.extend(pairs.map(|((before, lost), &donor)| {
                                before + (own[donor as usize] - lost)
                            }))
                        }
                        Perturbation::Conditional(_) => scores.extend(pairs.zip(rows.clone()).map(
                            |(((before, lost), &donor), row)| {
                                before + (self.received(group, score, row, donor as usize) - lost)
                            },
                        )),
                    }
                }
                self.output.apply(&mut scores, rows.len());
                tally.add(slot, rows, &scores)?;
            }
            progress.advance(tally.share / tally.pairs.slots() as f64)?;
        }
        Ok(())
    }

    /// With residual r and contribution t, the pair (i, d) raises the squared error by
    /// (t_d - t_i)^2 - 2 r_i (t_d - t_i), whose means follow from each stratum's moments.
    fn squared_error_sums(&self, group: usize, baseline: &Baseline, strata: &Strata) -> Sums {
        let (scorer, rows) = (&baseline.scorer, self.inputs.rows);
        let start = scorer.loss.outputs.start * rows;
        let contribution = self.contribution(&self.inputs.groups[group]);
        // Measuring from a stratum's first row keeps a constant contribution at exactly zero.
        let shifted = |row: usize| {
            contribution[start + row]
                - contribution[start + strata.members()[strata.of(row)][0] as usize]
        };
        let centres = strata.means(shifted);
        let t: Vec<f64> = (0..rows).map(|row| shifted(row) - centres[strata.of(row)]).collect();
        let r = |row: usize| scorer.loss.truth[row] - self.scores[start + row];
        let own = |row: usize| t[row] * (t[row] + 2.0 * r(row));

        let variance = strata.means(|row| t[row] * t[row]);
        let weight = strata.means(|row| scorer.weight(row));
        let cross = strata.means(|row| scorer.weight(row) * (t[row] + r(row)));
        let mean_own = strata.means(|row| scorer.weight(row) * own(row));
        let caused = |row: usize, stratum: usize| {
            t[row] * (weight[stratum] * t[row] - 2.0 * cross[stratum]) + mean_own[stratum]
        };
        Sums {
            by_permutation: Vec::new(),
            by_row: (0..rows)
                .map(|row| scorer.weight(row) * (variance[strata.of(row)] + own(row)))
                .collect(),
            by_donor: (0..rows).map(|row| caused(row, strata.of(row))).collect(),
            clipped: 0.0,
        }
    }
}

impl Engine for Additive<'_> {
    fn groups(&self) -> usize {
        self.inputs.groups.len()
    }

    fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            bytes_per_pair: 0,
            bytes_per_row: size_of_val(self.scores) / self.inputs.rows,
            own_share: 0.0,
        }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        Ok(self.inputs.donor_keys(&self.inputs.groups[group]))
    }

    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        runtime
            .parallel(|progress| for_each_tally(tallies, |tally| self.run_group(tally, progress)))
    }

    fn closed_form(&self, baselines: &[Baseline]) -> Option<ClosedForm<'_>> {
        let applies = self.output.is_identity()
            && self
                .inputs
                .groups
                .iter()
                .all(|group| matches!(group.perturbation, Perturbation::Swap))
            && baselines
                .iter()
                .all(|baseline| baseline.scorer.loss.measure == Measure::Row(RowLoss::Squared));
        let formula: ClosedForm =
            Box::new(|group, baseline, strata| self.squared_error_sums(group, baseline, strata));
        applies.then_some(formula)
    }
}

impl NativeEngine for Additive<'_> {
    fn inputs(&self) -> &Inputs<'_> {
        &self.inputs
    }

    fn output(&self) -> &Output {
        &self.output
    }

    fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
        let after = |score: usize, &Pair { group, row, donor }: &Pair| {
            let group = &self.inputs.groups[group];
            let own = group.members.iter().map(|member| {
                self.coefficients[[score, member.column]]
                    * self.inputs.columns[member.column].get(row)
            });
            self.scores[score * self.inputs.rows + row]
                + (self.received(group, score, row, donor) - own.sum::<f64>())
        };
        let scores = (0..self.coefficients.nrows())
            .flat_map(|score| pairs.iter().map(move |pair| after(score, pair)));
        scores.collect()
    }
}
