#' @importFrom generics fit
#' @export
generics::fit

#' Train a method
#'
#' `fit()` trains a learner and any samplers, and records the columns so that
#' later data are aligned to them. It is optional for [PFI()] on a fitted model.
#' `fit_importance()` fits and scores on the same rows, which measures what the
#' model uses, not what generalises.
#'
#' @inheritParams importance
#' @param X The training data: a data frame, a matrix or a `dgCMatrix`.
#' @param ... For `fit()`, nothing. For `fit_importance()`, named arguments of [importance()].
#' @return `fit()` returns a new method object, and `fit_importance()` a [pfi_result].
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' train <- mtcars[1:22, c("mpg", "wt", "hp")]
#' test <- mtcars[23:32, ]
#' PFI(learner) |> fit(train, "mpg") |> importance(test, "mpg")
#' @export
fit.pfi_method <- function(object, X, y = NULL, ...) {
  check_no_dots(...)
  fit_method(object, X, y)
}

#' @rdname fit.pfi_method
#' @export
fit_importance <- function(object, X, y = NULL, ...) {
  check_method(object)
  importance(fit_method(object, X, y, design_columns(X, ...)), X, y, ...)
}

# The positions of the columns that `weights` and `strata` name. They are not features.
design_columns <- function(X, ..., weights = NULL, strata = NULL) {
  c(row_argument(weights, X, "weights")$columns, row_argument(strata, X, "strata")$columns)
}

check_method <- function(object) {
  if (!inherits(object, "pfi_method")) {
    stop_argument("object", "a method such as PFI()", object)
  }
  check_format(object$format)
}

needs_fit <- function(object) {
  !"estimator" %in% names(object) || (inherits(object, "pfi_cfi") && is.null(object$samplers))
}

# `fit()`, leaving out the columns of `X` at positions `reserved`.
fit_method <- function(object, X, y, reserved = integer()) {
  check_method(object)
  check_data(X)
  trains <- !is.null(object$learner)
  adapter <- if (trains) {
    learner_adapter(object$learner)
  } else {
    load_adapter(object$estimator, object$adapter_options)
  }
  outcome <- if (trains || !is.null(y)) {
    resolve_outcome(y, X, adapter)
  } else {
    list(columns = which(column_names(X) %in% all.vars(adapter$outcome)))
  }
  features <- take_columns(X, setdiff(seq_len(ncol(X)), c(outcome$columns, reserved)))
  object$columns <- record_columns(features)
  if (!trains && !inherits(object, "pfi_cfi")) {
    return(object)
  }
  seed <- resolve_seed(object$random_state)
  local_random_stream()
  training <- list(
    X = X,
    features = features,
    y = outcome$values,
    seed = seed,
    reserved = c(outcome$columns, reserved)
  )
  if (trains) {
    training <- training_rows(training)
    object["estimator"] <- list(train_learner(object$learner, training))
  }
  fit_parts(object, training)
}

# Rows without an outcome cannot be learnt from.
training_rows <- function(training) {
  rows <- which(rowSums(as.matrix(is.na(training$y))) == 0)
  if (length(rows) < nrow(training$X)) {
    training$X <- take_rows(training$X, rows)
    training$features <- take_rows(training$features, rows)
    training$y <- vctrs::vec_slice(training$y, rows)
  }
  training
}

# Fits what a method needs besides its model.
fit_parts <- function(object, training) {
  UseMethod("fit_parts")
}

#' @export
fit_parts.default <- function(object, training) {
  object
}

training_view <- function(object, training) {
  new_view(
    object,
    load_adapter(object$estimator, object$adapter_options),
    training$X,
    training$reserved
  )
}

# What is fitted for a group belongs to its columns, wherever later data have them.
name_groups <- function(object, X) {
  if (is.list(object$features_groups)) {
    names <- column_names(X)
    object$features_groups <- lapply(
      resolve_groups(object$features_groups, names),
      function(group) names[group]
    )
  }
  object
}
