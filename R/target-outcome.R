# The per-row arguments `y`, `weights` and `strata`, each a vector or column names.

# Returns the argument's `values` and the `columns` of `X` that it named.
row_argument <- function(value, X, arg) {
  if (names_columns(value, X)) {
    columns <- named_columns(value, column_names(X), arg)
    values <- stats::setNames(columns_at(X, columns), value)
    value <- if (length(values) == 1) values[[1]] else vctrs::new_data_frame(values)
    return(list(values = value, columns = columns))
  }
  if (!is.null(value) && !is.atomic(value) && !is.data.frame(value)) {
    stop_argument(arg, "a vector or a column name", value)
  }
  if (!is.null(value) && NROW(value) != nrow(X)) {
    stop_pfi(
      "length",
      "{.arg {arg}} must have one value for each of the {nrow(X)} rows of {.arg X}, not
       {NROW(value)}."
    )
  }
  if (is.data.frame(value) && ncol(value) == 1) {
    value <- value[[1]]
  }
  list(values = value, columns = integer())
}

names_columns <- function(value, X) {
  is.character(value) &&
    is.null(dim(value)) &&
    length(value) > 0 &&
    (length(value) == 1 || (all(value %in% column_names(X)) && !anyDuplicated(value)))
}

# The outcome's `values` (a vector, a numeric matrix or a Surv) and its `columns` in `X`.
resolve_outcome <- function(y, X, adapter) {
  variables <- all.vars(adapter$outcome)
  if (is.null(y)) {
    outcome <- list(values = evaluate_outcome(adapter, X))
  } else {
    outcome <- row_argument(y, X, "y")
  }
  outcome$columns <- union(outcome$columns, which(column_names(X) %in% variables))
  values <- outcome$values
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
  outcome$values <- values
  outcome
}

is_categorical <- function(values) {
  is.factor(values) || is.character(values) || is.logical(values)
}

# The left side of the model's formula, in `X`.
evaluate_outcome <- function(adapter, X) {
  if (is.null(adapter$outcome)) {
    stop_pfi("outcome", "{.arg y} is missing, and the model does not say what its outcome is.")
  }
  variables <- setdiff(all.vars(adapter$outcome), setdiff(adapter$constants, column_names(X)))
  absent <- variables[!make.names(variables) %in% make.names(column_names(X))]
  if (length(absent) > 0) {
    stop_pfi(
      "outcome",
      "{.arg y} is missing, and {.arg X} lacks the model's outcome, {.field {absent}}."
    )
  }
  columns <- columns_at(X, match_columns(variables, X, integer()))
  if (is.call(adapter$outcome)) {
    columns <- lapply(columns, unlabel)
  }
  eval(adapter$outcome, columns, environment_of(adapter))
}

environment_of <- function(adapter) {
  adapter$environment %||% baseenv()
}

# Refuses a numeric `y` that is the raw form of an outcome that the model transforms.
check_outcome_scale <- function(y, predictions, adapter, X, rows) {
  variables <- intersect(
    all.vars(adapter$outcome),
    c(column_names(X), all.vars(adapter$outcome)[1])
  )
  if (!is.call(adapter$outcome) || !is.null(dim(y)) || length(variables) == 0) {
    return(invisible())
  }
  mask <- lapply(rlang::set_names(intersect(variables, column_names(X))), function(name) {
    vctrs::vec_slice(unlabel(column_values(X, match(name, column_names(X)))), rows)
  })
  raw <- mask[[variables[1]]]
  mask[[variables[1]]] <- y
  transformed <- try_quietly(as.double(eval(adapter$outcome, mask, environment_of(adapter))))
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
      "The model predicts {.code {deparse1(adapter$outcome)}}, but {.arg y} is on the scale of
       {.field {variables[1]}}.",
      i = "Leave {.arg y} out, or transform it, to score on the model's scale.",
      i = "For the other scale, give a {.arg method} function that transforms predictions back."
    )
  }
}

check_weights <- function(weights) {
  if (is.null(weights)) {
    return(NULL)
  }
  if (inherits(weights, "hardhat_case_weights")) {
    weights <- vctrs::vec_data(weights)
  }
  weights <- unlabel(weights)
  if (!is.numeric(weights) || NCOL(weights) != 1) {
    stop_argument("weights", "numeric", weights)
  }
  invalid <- which(!is.finite(weights) | weights < 0)
  if (length(invalid) > 0) {
    stop_pfi(
      "argument",
      "{.arg weights} must be finite and not negative, but row {invalid[1]} has
       {weights[invalid[1]]}."
    )
  }
  if (all(weights == 0)) {
    stop_pfi("argument", "{.arg weights} must not all be zero.")
  }
  as.double(weights)
}

# Numbers the strata in order of appearance, so that their labels and level order do not matter.
check_strata <- function(strata) {
  if (is.null(strata)) {
    return(NULL)
  }
  if (anyNA(strata)) {
    stop_pfi(
      "argument",
      "{.arg strata} must not have missing values, but has {sum(is.na(strata))}."
    )
  }
  codes <- vctrs::vec_group_id(strata)
  if (attr(codes, "n") == length(codes)) {
    stop_pfi("argument", "{.arg strata} must put some rows together, but each row has its own.")
  }
  as.integer(codes)
}
