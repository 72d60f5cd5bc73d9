# Reads the `terms` of a model.

# The expressions that `terms` (or NULL) are made from, and those of them that are offsets.
term_variables <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
}

term_offsets <- function(terms) {
  term_variables(terms)[attr(terms, "offset")]
}

# The names that some `expressions` read.
names_in <- function(expressions) {
  as.character(unique(unlist(lapply(expressions, all.vars))))
}

# The left side of a formula; NULL if it has none.
response_of <- function(formula) {
  if (length(formula) == 3) {
    # predvars holds what scale() and the like learnt in training.
    attr(formula, "predvars")[[2]] %||% formula[[2]]
  }
}

# One expression for the sum of several; NULL for none.
sum_expression <- function(expressions) {
  Reduce(function(left, right) call("+", left, right), expressions)
}

# The expression for one or several outcome columns.
columns_expression <- function(names) {
  if (length(names) > 1) {
    rlang::call2("cbind", !!!rlang::syms(names))
  } else if (length(names) == 1) {
    as.name(names)
  }
}

# The variables of `terms` in `data`, with factors on the given `levels`.
variable_frame <- function(terms, data, levels) {
  stats::model.frame(stats::delete.response(terms), data, xlev = levels, na.action = stats::na.pass)
}

frame_expressions <- function(frame) {
  term_variables(attr(frame, "terms"))
}

# Whether `name` is a setting, such as a degree or knots, and not a column left in the workspace.
is_constant <- function(name, environment, rows) {
  value <- get0(name, environment %||% baseenv())
  is.atomic(value) && !is.null(value) && NROW(value) < max(rows, 2)
}

# The environment of `terms`, in which `Surv()` and `strata()` are found even if survival is not
# attached.
with_surv <- function(terms) {
  environment <- rlang::env(environment(terms) %||% baseenv())
  # The functions themselves, since `strata()` labels its levels by the names in its call.
  rlang::env_bind_lazy(
    environment,
    Surv = survival::Surv,
    strata = survival::strata,
    .eval_env = baseenv()
  )
  environment
}

is_in_workspace <- function(name, environment) {
  while (!exists(name, environment, inherits = FALSE)) {
    environment <- parent.env(environment)
  }
  identical(environment, globalenv())
}
