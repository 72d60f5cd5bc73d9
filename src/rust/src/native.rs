//! A native engine, from the list that `native_engine()` makes in R.

use crate::value::Value;
use crate::{forest, job, separable};
use pfi_core::column::{Coding, Column, Values};
use pfi_core::engine::check::{Expected, Pair, Reference};
use pfi_core::engine::native::{Group, Inputs, Member, NativeEngine};
use pfi_core::engine::supplied::Bundle;
use pfi_core::engine::trees::Trees;
use pfi_core::forest::Forest;
use pfi_core::output::{Link, Output, Pick};
use pfi_core::perturbation::Perturbation;
use pfi_core::runtime::Runtime;
use pfi_core::{Error, Result};

/// The engine, once it has reproduced the library's predictions.
pub fn checked_engine<'a>(
    job: Value<'a>,
    engine: Value<'a>,
    runtime: &Runtime,
) -> Result<Box<dyn NativeEngine + Send + 'a>> {
    let native = read_engine(job, engine, runtime)?;
    let (expected, checked) = (read_expected(engine.get("expected")?)?, &*native);
    runtime.parallel(|_| expected.check(checked))?;
    Ok(native)
}

fn read_engine<'a>(
    job: Value<'a>,
    engine: Value<'a>,
    runtime: &Runtime,
) -> Result<Box<dyn NativeEngine + Send + 'a>> {
    let rows = job.get("rows")?.count()?;
    let inputs = read_inputs(engine, rows, job::read_perturbations(job.get("samplers")?, rows)?)?;
    let model = engine.get("model")?;
    let kind = model.get("kind")?;
    match kind.text()? {
        "additive" | "kernel" => {
            let output = read_output(engine, Link::Identity)?;
            Ok(Box::new(separable::read_separable(model, inputs, output)?))
        }
        "trees" => {
            let mut forest = forest::read_forest(model, inputs.columns.len(), runtime)?;
            let offsets = read_offsets(model, rows, &mut forest)?;
            let output = read_output(engine, forest.link)?;
            let (slots, memory) = (job::read_schedule(job)?.count(), job.get("memory")?.count()?);
            Ok(Box::new(runtime.parallel(|progress| {
                Trees::new(forest, inputs, output, offsets, slots, memory, progress)
            })?))
        }
        _ => Err(kind.malformed()),
    }
}

fn read_offsets<'a>(model: Value<'a>, rows: usize, forest: &mut Forest) -> Result<&'a [f64]> {
    let Some(offsets) = model.optional("offset") else { return Ok(&[]) };
    let offsets = offsets.doubles()?;
    if offsets.len() != rows * forest.scores() {
        return Err(Error::Model("its offset does not have a column for each score".into()));
    }
    if model.get("offset_replaces_start")?.flag()? {
        forest.starts.fill(0.0);
    }
    Ok(offsets)
}

fn read_expected(expected: Value) -> Result<Expected> {
    let indices = |name| expected.get(name)?.indices();
    let pairs = indices("groups")?.into_iter().zip(indices("rows")?).zip(indices("donors")?);
    let supplied =
        expected.optional("supplied").map(|rows| rows.map(Value::doubles)).transpose()?;
    let supplied = supplied.unwrap_or_default().into_iter().chain(std::iter::repeat(&[][..]));
    let pair = |(((group, row), donor), supplied)| Pair {
        group: group as usize,
        row: row as usize,
        donor: donor as usize,
        supplied,
    };
    Ok(Expected {
        untouched: read_reference(expected.get("untouched")?)?,
        pairs: pairs.zip(supplied).map(pair).collect(),
        permuted: read_reference(expected.get("permuted")?)?,
        scores: expected.optional("scores").map(read_reference).transpose()?,
    })
}

pub fn read_bundles(supplier: Value) -> Result<Vec<Bundle>> {
    let read = |name| supplier.get(name)?.map(Value::positions);
    let bundles = read("groups")?.into_iter().zip(read("columns")?);
    Ok(bundles.map(|(groups, columns)| Bundle { groups, columns }).collect())
}

fn read_reference(reference: Value) -> Result<Reference> {
    Ok(Reference {
        values: reference.get("values")?.doubles()?,
        tolerances: reference.get("tolerances")?.doubles()?,
    })
}

pub fn read_inputs<'a>(
    engine: Value<'a>,
    rows: usize,
    perturbations: Vec<Perturbation<'a>>,
) -> Result<Inputs<'a>> {
    let members = engine.get("members")?.items()?.zip(engine.get("samplers")?.items()?);
    let supplied = engine.optional("is_supplied").map_or(Ok(&[][..]), Value::integers)?;
    let groups =
        members.zip(perturbations).zip(0..).map(|(((columns, sources), perturbation), at)| {
            let members = columns.positions()?.into_iter().zip(sources.positions()?);
            let members = members.map(|(column, source)| Member { column, source }).collect();
            Ok(Group { members, perturbation, is_supplied: supplied.get(at) == Some(&1) })
        });
    Ok(Inputs {
        rows,
        columns: read_columns(engine, rows)?,
        groups: groups.collect::<Result<_>>()?,
    })
}

pub fn read_columns(engine: Value, rows: usize) -> Result<Vec<Column>> {
    let all = read_table(engine, rows)?;
    let positions = engine.get("positions")?;
    let columns = positions.indices()?.into_iter().zip(engine.get("lookups")?.items()?);
    columns
        .map(|(position, lookup)| {
            let lookup = lookup.present().map(Value::doubles).transpose()?;
            Ok(Column {
                values: *all.get(position as usize).ok_or_else(|| positions.malformed())?,
                coding: lookup.map_or(Coding::Plain, Coding::Lookup),
            })
        })
        .collect()
}

/// The columns of a list of vectors, of a dense matrix, or of a sparse matrix's slots.
fn read_table(engine: Value, rows: usize) -> Result<Vec<Values>> {
    if let Some(sparse) = engine.optional("sparse") {
        let (stored, values) = (sparse.get("i")?.integers()?, sparse.get("x")?.doubles()?);
        let absent = engine.get("absent")?.number()?;
        let column = |bounds: &[i32]| {
            let entries = bounds[0] as usize..bounds[1] as usize;
            let (rows, values) = (stored.get(entries.clone())?, values.get(entries)?);
            Some(Values::Sparse { rows, values, absent })
        };
        let columns = sparse.get("p")?.integers()?.windows(2).map(column);
        return columns.collect::<Option<_>>().ok_or_else(|| sparse.malformed());
    }
    Ok(engine.get("table")?.map(|part| split_columns(part, rows))?.concat())
}

fn split_columns(part: Value, rows: usize) -> Result<Vec<Values>> {
    match (part.doubles(), part.integers()) {
        (Ok(values), _) => Ok(values.chunks_exact(rows).map(Values::Real).collect()),
        (_, Ok(values)) => Ok(values.chunks_exact(rows).map(Values::Integer).collect()),
        (Err(error), _) => Err(error),
    }
}

/// `own_link` is the one that the model's file names, for when R names none.
fn read_output(engine: Value, own_link: Link) -> Result<Output> {
    let pick = |&position: &i32| match position {
        ..=0 => Pick::Complement,
        _ => Pick::Score(position as usize - 1),
    };
    let picks = engine.optional("picks").map(Value::integers).transpose()?;
    Ok(Output {
        head: engine.optional("head").map(separable::read_head).transpose()?,
        link: engine.optional("link").map_or(Ok(own_link), read_link)?,
        picks: picks.map(|picks| picks.iter().map(pick).collect()),
        cutoffs: engine.optional("cutoffs").map(Value::doubles).transpose()?.map(<[f64]>::to_vec),
    })
}

/// By the names of R's families, and then those for other libraries.
pub fn read_link(name: Value) -> Result<Link> {
    Ok(match name.text()? {
        "identity" => Link::Identity,
        "log" => Link::GlmLog,
        "logit" => Link::GlmLogit,
        "probit" => Link::Probit,
        "cloglog" => Link::Cloglog,
        "cauchit" => Link::Cauchit,
        "inverse" => Link::Power(-1.0),
        "sqrt" => Link::Power(2.0),
        "1/mu^2" => Link::Power(-0.5),
        "exp" => Link::Exp,
        "exp of minus" => Link::ExpOfMinus,
        "exp of minus exp" => Link::ExpOfMinusExp,
        "logistic" => Link::Logistic(1.0),
        "double logistic" => Link::Logistic(2.0),
        "clipped logistic" => Link::ClippedLogistic,
        "normalized logit" => Link::NormalizedLogit,
        "plain probit" => Link::PlainProbit,
        "plain cloglog" => Link::PlainCloglog,
        "loglog" => Link::Loglog,
        "step" => Link::Step,
        "softmax" => Link::Softmax,
        other => return Err(Error::Model(format!("link {other} is not supported"))),
    })
}
