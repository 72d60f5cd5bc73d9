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

row_steps <- paste0("step_", c("arrange", "filter", "naomit", "sample", "slice"))

# The first step of `recipe` (or NULL) that may mix columns; NULL if none does.
recipe_obstacle <- function(recipe) {
  is_harmless <- function(step) step$skip || inherits(step, c(columnwise_steps, "check"))
  step <- Find(Negate(is_harmless), recipe$steps)
  if (!is.null(step)) class(step)[1]
}

# A model predicts its outcome as the recipe left it, so that is what it is scored against.
recipe_outcome <- function(recipe, outcomes) {
  if (length(outcomes) != 1 || !is.numeric(outcomes[[1]])) {
    return(NULL)
  }
  name <- names(outcomes)
  # Only skipped steps can touch the outcome, since predict() does not get it.
  steps <- Filter(
    function(step) {
      step$skip && !inherits(step, row_steps) && name %in% generics::tidy(step)$terms
    },
    recipe$steps
  )
  if (length(steps) == 0) {
    return(NULL)
  }
  transform <- function(values) {
    for (step in steps) {
      columns <- lapply(rlang::set_names(unique(generics::tidy(step)$terms)), function(term) values)
      values <- recipes::bake(step, vctrs::new_data_frame(columns, class = c("tbl_df", "tbl")))[[
        name
      ]]
    }
    values
  }
  label <- class(steps[[1]])[1]
  list(
    outcome = call(label, as.name(name)),
    environment = list2env(stats::setNames(list(transform), label), parent = baseenv())
  )
}
