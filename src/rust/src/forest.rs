//! Tree models, from the lists that the R adapters make.

use crate::value::Value;
use pfi_core::forest::Forest;
use pfi_core::forest::import::gbm::{Gbm, GbmTree};
use pfi_core::forest::import::nodes::Nodes;
use pfi_core::forest::import::random_forest::RandomForest;
use pfi_core::forest::import::ranger::{Ranger, RangerTree};
use pfi_core::forest::import::rfsrc::Rfsrc;
use pfi_core::forest::import::rpart::Rpart;
use pfi_core::forest::import::{lightgbm, xgboost};
use pfi_core::runtime::Runtime;
use pfi_core::{Error, Result};

type Import<'a> = Box<dyn FnOnce() -> Result<Forest> + Send + 'a>;

/// Views are taken on R's thread, and the trees are built on the others.
pub fn read_forest(model: Value, columns: usize, runtime: &Runtime) -> Result<Forest> {
    let format = model.get("format")?.text()?;
    // These lists come from the fitted model, so a wrong type in them is its fault.
    let import = importer(format, model.get("trees")?, columns)
        .map_err(|error| Error::Model(error.to_string()))?;
    let forest = runtime.parallel(|_| import())?;
    if forest.columns() > columns {
        return Err(Error::Model("its trees read columns that it does not name".into()));
    }
    Ok(forest)
}

fn importer<'a>(format: &str, trees: Value<'a>, columns: usize) -> Result<Import<'a>> {
    Ok(match format {
        "nodes" => nodes(trees).map(|model| Box::new(move || model.import(columns)))?,
        "ranger" => ranger(trees).map(|model| Box::new(move || model.import()))?,
        "randomForest" => random_forest(trees).map(|model| Box::new(move || model.import()))?,
        "rfsrc" => rfsrc(trees).map(|model| Box::new(move || model.import(columns)))?,
        "gbm" => gbm(trees).map(|model| Box::new(move || model.import()))?,
        "rpart" => rpart(trees).map(|model| Box::new(move || model.import()))?,
        "xgboost" => trees.bytes().map(|raw| Box::new(move || xgboost::import(raw, columns)))?,
        "lightgbm" => trees.text().map(|text| Box::new(move || lightgbm::import(text, columns)))?,
        _ => return Err(trees.malformed()),
    })
}

fn nodes(table: Value) -> Result<Nodes> {
    let (left, values) = (table.get("left")?.integers()?, table.get("values")?);
    Ok(Nodes {
        sizes: table.get("sizes")?.integers()?,
        left,
        right: table.get("right")?.integers()?,
        columns: table.get("columns")?.integers()?,
        thresholds: table.get("thresholds")?.doubles()?,
        missing_goes_left: table.get("missing_goes_left")?.integers()?,
        categories: table.get("categories")?.map(Value::integers)?,
        values: values.table(values.doubles()?, left.len())?,
        starts: table.get("starts")?.doubles()?,
        weights: table.get("weights")?.doubles()?,
    })
}

fn ranger(forest: Value) -> Result<Ranger> {
    let mut shares = forest.optional("shares").map(Value::items).transpose()?;
    let (columns, values) = (forest.get("columns")?.items()?, forest.get("values")?.items()?);
    let parts = forest.get("children")?.items()?.zip(columns).zip(values);
    let trees = parts.map(|((children, columns), values)| {
        let sides = children.map(Value::doubles)?;
        let [left, right, ref missing @ ..] = sides[..] else { return Err(children.malformed()) };
        let shares = shares.as_mut().and_then(Iterator::next);
        Ok(RangerTree {
            left,
            right,
            missing: missing.first().copied().unwrap_or_default(),
            columns: columns.doubles()?,
            values: values.doubles()?,
            shares: shares.map_or(Ok(Vec::new()), |leaves| leaves.map(Value::doubles))?,
        })
    });
    Ok(Ranger {
        trees: trees.collect::<Result<_>>()?,
        ordered: forest.get("ordered")?.integers()?,
        classes: forest.get("classes")?.doubles()?,
        hazards: forest.get("hazards")?.count()?,
    })
}

fn random_forest(forest: Value) -> Result<RandomForest> {
    let correction = forest.get("correction")?.doubles_of(2)?;
    Ok(RandomForest {
        nodes: forest.get("nodes")?.count()?,
        status: forest.get("status")?.integers()?,
        left: forest.get("left")?.integers()?,
        right: forest.get("right")?.integers()?,
        columns: forest.get("columns")?.integers()?,
        splits: forest.get("splits")?.doubles()?,
        predictions: forest.get("predictions")?.doubles()?,
        levels: forest.get("levels")?.doubles()?,
        classes: forest.get("classes")?.count()?,
        correction: (correction[0], correction[1]),
    })
}

fn rfsrc(forest: Value) -> Result<Rfsrc> {
    let values = forest.get("values")?;
    Ok(Rfsrc {
        sizes: forest.get("sizes")?.integers()?,
        right: forest.get("right")?.integers()?,
        columns: forest.get("columns")?.integers()?,
        thresholds: forest.get("thresholds")?.doubles()?,
        leaves: forest.get("leaves")?.integers()?,
        mask_sizes: forest.get("mask_sizes")?.integers()?,
        mask_starts: forest.get("mask_starts")?.integers()?,
        masks: forest.get("masks")?.integers()?,
        values: values.table(values.doubles()?, forest.get("scores")?.count()?)?,
    })
}

fn gbm(model: Value) -> Result<Gbm> {
    let trees = model.get("trees")?.map(|tree| {
        let [columns, values, left, right, missing, ..] = tree.map(Ok)?[..] else {
            return Err(tree.malformed());
        };
        Ok(GbmTree {
            columns: columns.integers()?,
            values: values.doubles()?,
            left: left.integers()?,
            right: right.integers()?,
            missing: missing.integers()?,
        })
    });
    Ok(Gbm {
        trees: trees?,
        level_sides: model.get("level_sides")?.map(Value::integers)?,
        categorical: model.get("categorical")?.integers()?,
        has_missing: model.get("has_missing")?.integers()?,
        start: model.get("start")?.number()?,
        scores: model.get("scores")?.count()?,
    })
}

fn rpart(tree: Value) -> Result<Rpart> {
    let (left, values) = (tree.get("left")?.integers()?, tree.get("values")?);
    Ok(Rpart {
        left,
        right: tree.get("right")?.integers()?,
        splits: tree.get("splits")?.map(Value::integers)?,
        fallback: tree.get("fallback")?.integers()?,
        values: values.table(values.doubles()?, left.len())?,
        columns: tree.get("columns")?.integers()?,
        kinds: tree.get("kinds")?.doubles()?,
        thresholds: tree.get("thresholds")?.doubles()?,
        level_sides: tree.get("level_sides")?.map(Value::integers)?,
        has_missing: tree.get("has_missing")?.integers()?,
    })
}
