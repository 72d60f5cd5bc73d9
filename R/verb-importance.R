#' Measure importance
#'
#' Scores each feature or group on `X` and `y`. Use rows that the model was not
#' trained on to learn what helps it predict. If the model's record or [fit()]'s
#' shows that these are its training rows, the result says so. It then has no
#' p-values, and intervals only for `lm` and `glm` with five rows to a coefficient.
#'
#' Rows with no outcome or no prediction are left out, with a message. No other
#' rows are, unless you give `max_samples`.
#'
#' ranger and randomForest have an `importance()` of their own. Each of the three
#' works on pfi's objects, and this one works on their forests, so the order of
#' `library()` calls does not matter.
#'
#' @param object A method object, such as one from [PFI()].
#' @param X A data frame, a matrix, a `dgCMatrix` or an [mlr3 task][pfi_resampled].
#'   Columns are matched to the model by name, and extra ones are ignored.
#' @param y The outcome: a vector (numbers or classes), a matrix or data frame of
#'   several numeric outcomes, a `Surv` object, or column names. By default the
#'   left side of the model's formula is evaluated in `X`.
#' @param ... Nothing: later arguments go by name.
#' @param weights Case weights, as a numeric vector or a column name. They stay
#'   with the receiving row, and apply before and after permuting.
#' @param strata A vector or column names. Values move only between rows of the
#'   same stratum, so a feature that is constant within each scores 0.
#' @param clusters A vector or column names, for rows that are not independent: a
#'   patient, a site, a block of time. It changes errors and tests, not importances.
#' @param offset For a model that takes an offset outside its formula, such as
#'   xgboost's `base_margin`: a numeric vector or a column name, on the link scale.
#'   It stays with its row. With several classes, it has a column for each.
#' @param max_samples The most rows to score: a count, or a share up to 1. They are
#'   drawn from the method's seed, each with the same chance, and are also the donors.
#'   Each of the `strata` gives its share, or is drawn whole if they are many and small.
#' @param permutations An integer matrix with a permutation of the rows in each
#'   column, counted from 1, to use in place of random ones.
#' @param keep_rows `TRUE` to keep each row's loss increase, for
#'   [importance_by_row()] and [importance_by_group()].
#' @param data Another name for `X`, for use in `lapply()`, which keeps an `X` for itself.
#' @return A [pfi_result].
#' @examples
#' model <- glm(am ~ wt + hp, binomial, mtcars)
#' importance(PFI(model, random_state = 1), mtcars, strata = "vs")
#' @export
importance <- function(object, ...) {
  UseMethod("importance")
}

#' @export
importance.default <- function(object, ...) {
  # Their generics call the first argument `x`.
  model <- if (missing(object) && ...length() > 0) ..1 else object
  theirs <- if (inherits(model, "ranger")) {
    ranger::importance
  } else if (inherits(model, "randomForest")) {
    randomForest::importance
  } else {
    open_method(model)
  }
  if (missing(object)) theirs(...) else theirs(object, ...)
}

#' @rdname importance
#' @export
importance.pfi_method <- function(
  object,
  X,
  y = NULL,
  ...,
  weights = NULL,
  strata = NULL,
  clusters = NULL,
  offset = NULL,
  max_samples = NULL,
  permutations = NULL,
  keep_rows = FALSE,
  data = NULL
) {
  check_no_dots(...)
  object <- open_method(object)
  X <- either_data(X, data)
  score_inputs(open_inputs(object, X, y, mget(scoring_argument_names(), environment())))
}
