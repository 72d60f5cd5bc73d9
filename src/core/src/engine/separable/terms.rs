//! Models whose scores are weighted sums of products of columns.

use super::expansion::{Basis, Expansion, Product, Weight, sum_products};
use crate::engine::native::{Changed, Group, Inputs};
use crate::{Error, Result, Table};
use std::collections::{BTreeMap, HashMap};

pub struct Terms<'a> {
    /// The columns that each term multiplies.
    factors: Vec<Vec<usize>>,
    /// A row for each score, and a column for each term.
    coefficients: Table<'a, f64>,
    /// By column: the terms that hold it and have a coefficient.
    terms_of_column: Vec<Vec<usize>>,
}

/// For each function V: its products of members, and by score the products of other columns in U.
type Factored = Vec<(Vec<Product>, Vec<(usize, Vec<Product>)>)>;

impl<'a> Terms<'a> {
    pub fn new(
        factors: Vec<Vec<usize>>,
        coefficients: Table<'a, f64>,
        columns: usize,
    ) -> Result<Self> {
        if factors.len() != coefficients.ncols()
            || factors.iter().flatten().any(|&at| at >= columns)
        {
            return Err(Error::Model("its terms do not match its columns".into()));
        }
        let mut terms_of_column = vec![Vec::new(); columns];
        for (term, columns) in factors.iter().enumerate() {
            if coefficients.column(term).iter().any(|&value| value != 0.0) {
                columns.iter().for_each(|&column| terms_of_column[column].push(term));
            }
        }
        Ok(Self { factors, coefficients, terms_of_column })
    }

    pub(super) fn reads(&self, column: usize) -> bool {
        !self.terms_of_column[column].is_empty()
    }

    pub(super) fn factors(&self, term: usize) -> &[usize] {
        &self.factors[term]
    }

    /// The scores that a term enters, with its coefficient in each.
    pub(super) fn weights(&self, term: usize) -> impl Iterator<Item = (usize, f64)> {
        self.coefficients
            .column(term)
            .into_iter()
            .copied()
            .enumerate()
            .filter(|&(_, value)| value != 0.0)
    }

    /// Whether each term is within one group, or outside all of them.
    pub(super) fn spans_no_groups(&self, inputs: &Inputs) -> bool {
        let groups = inputs.groups_of_column();
        self.factors
            .iter()
            .all(|columns| columns.windows(2).all(|two| groups[two[0]] == groups[two[1]]))
    }

    pub(super) fn holding(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut terms: Vec<usize> =
            columns.flat_map(|column| &self.terms_of_column[column]).copied().collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    /// Each term is a part inside the group times a part outside it. Terms can be collected by
    /// either part, and the shorter sum is taken.
    fn factor(&self, group: &Group) -> Factored {
        let member_of: HashMap<usize, usize> =
            group.members.iter().enumerate().map(|(at, member)| (member.column, at)).collect();
        let mut by_inside: BTreeMap<Vec<usize>, BTreeMap<usize, Vec<Product>>> = BTreeMap::new();
        let mut by_outside: BTreeMap<(Vec<usize>, usize), Vec<Product>> = BTreeMap::new();
        for term in self.holding(group.members.iter().map(|member| member.column)) {
            let columns = self.factors[term].iter();
            let inside: Vec<usize> =
                columns.clone().filter_map(|at| member_of.get(at)).copied().collect();
            let outside: Vec<usize> =
                columns.filter(|at| !member_of.contains_key(at)).copied().collect();
            for (score, &value) in self.coefficients.column(term).indexed_iter() {
                if value != 0.0 {
                    let scores = by_inside.entry(inside.clone()).or_default();
                    scores.entry(score).or_default().push((value, outside.clone()));
                    let products = by_outside.entry((outside.clone(), score)).or_default();
                    products.push((value, inside.clone()));
                }
            }
        }
        let alone = |columns| vec![(1.0, columns)];
        if by_inside.len() < by_outside.len() {
            let function = |(inside, scores)| (alone(inside), Vec::from_iter(scores));
            by_inside.into_iter().map(function).collect()
        } else {
            let function = |((outside, score), products)| (products, vec![(score, alone(outside))]);
            by_outside.into_iter().map(function).collect()
        }
    }

    /// At most how many vectors of all rows the group's expansion takes.
    pub(super) fn vectors(&self, group: &Group) -> usize {
        let varying = |(_, products): &&(usize, Vec<Product>)| !is_constant(products);
        self.factor(group).iter().map(|(_, scores)| 1 + scores.iter().filter(varying).count()).sum()
    }

    pub(super) fn expand(&self, inputs: &Inputs, group: &Group) -> Expansion {
        let weight = |(score, products): (usize, Vec<Product>)| {
            if is_constant(&products) {
                return (score, Weight::Constant(products.iter().map(|(value, _)| value).sum()));
            }
            let mut weights = vec![0.0; inputs.rows];
            sum_products(&products, |column| inputs.read(column), &mut weights);
            (score, Weight::ByRow(weights))
        };
        let function = |(products, scores): (_, Vec<_>)| {
            (products, scores.into_iter().map(weight).collect::<Vec<_>>())
        };
        let (sums, weights) = self.factor(group).into_iter().map(function).unzip();
        Expansion { basis: Basis::Sums(sums), weights }
    }

    /// The change in each score, term by term.
    pub(super) fn change(&self, inputs: &Inputs, changed: &Changed) -> Vec<f64> {
        let mut changes = vec![0.0; self.coefficients.nrows()];
        for term in self.holding(changed.values.iter().map(|&(column, _)| column)) {
            let columns = self.factors[term].iter();
            let after: f64 = columns.clone().map(|&at| changed.value(inputs, at)).product();
            let before: f64 = columns.map(|&at| inputs.columns[at].get(changed.row)).product();
            for (change, coefficient) in changes.iter_mut().zip(self.coefficients.column(term)) {
                *change += coefficient * (after - before);
            }
        }
        changes
    }
}

fn is_constant(products: &[Product]) -> bool {
    products.iter().all(|(_, columns)| columns.is_empty())
}
