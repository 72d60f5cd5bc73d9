# What a trained recipe does to the predictors and to the outcome.

# Steps that make each column from one column, whatever the other rows hold.
columnwise_steps <- paste0(
  "step_",
  c(
    "BoxCox",
    "YeoJohnson",
    "bin2factor",
    "bs",
    "center",
    "corr",
    "cut",
    "date",
    "discretize",
    "dummy",
    "factor2string",
    "filter_missing",
    "harmonic",
    "holiday",
    "hyperbolic",
    "impute_mean",
    "impute_median",
    "impute_mode",
    "indicate_na",
    "integer",
    "inverse",
    "invlogit",
    "lincomb",
    "log",
    "logit",
    "normalize",
    "novel",
    "ns",
    "num2factor",
    "nzv",
    "ordinalscore",
    "other",
    "percentile",
    "poly",
    "range",
    "relevel",
    "relu",
    "rename",
    "rm",
    "scale",
    "select",
    "spline_b",
    "spline_natural",
    "sqrt",
    "string2factor",
    "time",
    "unknown",
    "unorder",
    "zv"
  )
)

# Steps that choose or add rows. They do not change what the outcome means.
row_steps <- paste0(
  "step_",
  c(
    "adasyn",
    "arrange",
    "bsmote",
    "downsample",
    "filter",
    "naomit",
    "nearmiss",
    "rose",
    "sample",
    "slice",
    "smote",
    "smotenc",
    "tomek",
    "upsample"
  )
)

# The first step of `recipe` (or NULL) that may mix columns; NULL if none does.
recipe_obstacle <- function(recipe) {
  is_harmless <- function(step) step$skip || inherits(step, c(columnwise_steps, "check"))
  step <- Find(Negate(is_harmless), recipe$steps)
  if (!is.null(step)) class(step)[1]
}

recipe_columns <- function(recipe, role) {
  unique(recipe$var_info$variable[recipe$var_info$role %in% role])
}

# A model predicts its outcome as the recipe left it, so that is what it is scored against. Returns
# the `label` of the first step that changes it and a `transform` for `adapter_outcome()`, or NULL.
recipe_transform <- function(recipe) {
  names <- recipe_columns(recipe, "outcome")
  steps <- Filter(function(step) !inherits(step, c(row_steps, "check")), recipe$steps)
  touches <- function(step) {
    any(names %in% c(step$columns, names(step$inputs), try_quietly(generics::tidy(step)$terms)))
  }
  # Few steps can run without the outcome unless they are skipped.
  touching <- which(vapply(steps, function(step) step$skip && touches(step), logical(1)))
  if (length(touching) == 0) {
    return(NULL)
  }
  transform <- function(y, X) {
    data <- plain_frame(X)
    data[names] <- Map(
      conform,
      columns_at(data.frame(y), seq_along(names)),
      recipe$ptype[names],
      names,
      TRUE
    )
    data <- vctrs::new_data_frame(data, class = c("tbl_df", "tbl"))
    for (step in steps[seq_len(max(touching))]) {
      data <- recipes::bake(step, data)
    }
    if (nrow(data) != NROW(y)) {
      stop("A step of the recipe changes the number of rows.", call. = FALSE)
    }
    if (length(names) == 1) data[[names]] else data[names]
  }
  list(
    transform = transform,
    label = paste0(class(steps[[touching[1]]])[1], "(", toString(names), ")")
  )
}
