# Finds the outcome, on the scale that the model predicts. `declared` is an `adapter_outcome()`.

# The outcome's `values` (a vector, a numeric matrix or a Surv) and its `columns` in `X`.
resolve_outcome <- function(y, X, declared) {
  given <- row_argument(y, X, "y")
  values <- if (is.null(y)) evaluate_outcome(declared, X) else given$values
  list(values = check_outcome(values), columns = union(given$columns, outcome_columns(declared, X)))
}

# read.csv() rewrites names, and the outcome must not become a feature by that.
outcome_columns <- function(declared, X) {
  variables <- all.vars(declared$expression)
  which(column_names(X) %in% c(variables, make.names(variables)))
}

# The positions among `candidates` of the columns of `X` that hold the same values as `y`, or as one
# of its columns.
outcome_twins <- function(y, X, candidates) {
  plain <- function(values) {
    values <- unlabel(values)
    if (is_text_like(values)) {
      as.character(values)
    } else if (is.atomic(values)) {
      as.double(values)
    }
  }
  outcomes <- lapply(if (is.matrix(y)) columns_at(unclass(y), seq_len(ncol(y))) else list(y), plain)
  agree_on <- function(candidates, data, outcomes) {
    Filter(
      function(position) {
        any(vapply(outcomes, identical, TRUE, plain(column_values(data, position))))
      },
      candidates
    )
  }
  # A few rows with different outcomes rule out nearly every column.
  rows <- utils::head(which(!duplicated(utils::head(outcomes[[1]], 1000))), 5)
  likely <- agree_on(candidates, take_rows(X, rows), lapply(outcomes, `[`, rows))
  agree_on(likely, X, outcomes)
}

check_outcome <- function(values) {
  if (is.data.frame(values)) {
    if (!all(vapply(values, is.numeric, logical(1)))) {
      stop_pfi("outcome", "Several outcomes in {.arg y} must all be numeric.")
    }
    values <- numeric_matrix(vctrs::new_data_frame(lapply(values, unlabel)))
  }
  if (!is.null(dim(values)) && NCOL(values) == 1) {
    values <- as.vector(values)
  }
  if (!is.numeric(values) && !is_categorical(values) && !inherits(values, "haven_labelled")) {
    stop_argument("y", "numeric, classes or a Surv object", values)
  }
  if (is.character(values) || "" %in% levels(values)) {
    values[values %in% ""] <- NA
  }
  if (is.numeric(values) && any(is.infinite(unclass(values)))) {
    stop_pfi("outcome", "{.arg y} must be finite, but it has infinite values.")
  }
  values
}

evaluate_outcome <- function(declared, X) {
  if (is.null(declared$expression)) {
    stop_pfi("outcome", "{.arg y} is missing, and the model does not say what its outcome is.")
  }
  evaluate_in(declared$expression, X, declared$environment)
}

# An `expression` of the outcome in `X`. Single numbers may come from its `environment`, unless that
# is the workspace, where they may have changed since training.
evaluate_in <- function(expression, X, environment) {
  variables <- all.vars(expression)
  absent <- variables[!make.names(variables) %in% make.names(column_names(X))]
  constants <- Filter(
    function(name) is_constant(name, environment, 2) && !is_in_workspace(name, environment),
    setdiff(absent, variables[1])
  )
  absent <- setdiff(absent, constants)
  if (length(absent) > 0) {
    stop_pfi(
      "outcome",
      "{.arg y} is missing, and {.arg X} lacks the model's outcome, {.field {absent}}."
    )
  }
  columns <- columns_at(X, match_columns(setdiff(variables, constants), X, integer()))
  if (is.call(expression)) {
    columns <- lapply(columns, unlabel)
  }
  with_context(
    eval(expression, columns, environment),
    "outcome",
    "The model's outcome, {.code {deparse1(expression)}}, could not be computed from {.arg X}.",
    i = "Give {.arg y} on the scale that the model predicts."
  )
}

# The `y` and `weights` to score with. `is_given` says that the user gave `y`, on the final scale.
finish_outcome <- function(y, weights, declared, inputs, is_given) {
  if (!is_given && !is.null(declared$transform)) {
    y <- check_outcome(with_context(
      declared$transform(y, inputs),
      "outcome",
      "The model's outcome could not be computed from {.arg X}.",
      i = "Give {.arg y} on the scale that the model predicts."
    ))
  }
  if (is.null(declared$read)) list(y = y, weights = weights) else declared$read(y, weights)
}

# The strata, as codes, within which a survival outcome `y` is compared; NULL if there are none.
risk_strata <- function(y, declared, X) {
  if (!inherits(y, "Surv")) {
    return(NULL)
  }
  # glmnet keeps them with the outcome.
  strata <- if (is.null(declared$strata)) {
    attr(y, "strata")
  } else {
    evaluate_in(declared$strata, X, declared$environment)
  }
  if (!is.null(strata)) as.integer(vctrs::vec_group_id(strata))
}

# Refuses a numeric `y` that is the raw form of an outcome that the model transforms.
# `X` and the model's `inputs` have the same rows as `y`.
check_outcome_scale <- function(y, predictions, declared, X, inputs) {
  expression <- declared$expression
  name <- all.vars(expression)[1]
  if (is.na(name) || (is.name(expression) && is.null(declared$transform))) {
    return(invisible())
  }
  mask <- lapply(columns_at(X, outcome_columns(declared, X)), unlabel)
  names(mask) <- column_names(X)[outcome_columns(declared, X)]
  raw <- mask[[name]]
  mask[[name]] <- y
  transform <- declared$transform %||% function(y, inputs) y
  transformed <- try_quietly(as.double(transform(
    eval(expression, mask, declared$environment),
    inputs
  )))
  if (length(transformed) != length(y) || isTRUE(all.equal(transformed, y))) {
    return(invisible())
  }
  # Without the raw column, the evidence is that only the transformed `y` fits at all.
  error <- function(truth, predicted) mean((truth - predicted)^2)
  is_raw <- if (is.null(raw)) {
    error(y, predictions) > max(error(y, mean(y)), 4 * error(transformed, predictions))
  } else {
    isTRUE(all.equal(as.double(raw), y))
  }
  if (isTRUE(is_raw)) {
    stop_pfi(
      "scale",
      "The model predicts {.code {declared$label %||% deparse1(expression)}}, but {.arg y} is on the
       scale of {.field {name}}.",
      i = "Leave {.arg y} out, or transform it, to score on the model's scale.",
      i = "For the other scale, give a {.arg method} function that transforms predictions back."
    )
  }
}
