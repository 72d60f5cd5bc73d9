#' Cross-validated importance
#'
#' Fits the method's learner on each fold's training rows and scores it on the
#' rest. The result is about the learner, where [importance()] is about one model.
#'
#' Training sets overlap, so the folds are not independent. The variance of their
#' mean is `var(folds) * (1 / K + n_test / n_train)`, Nadeau and Bengio's
#' correction, and intervals have `K - 1` degrees of freedom.
#'
#' Folds run on mirai's daemons if there are any; see [pfi-package].
#'
#' @inheritParams importance
#' @param object A [PFI()], [CFI()] or [LOCO()] on a learner.
#' @param cv A count of folds, which are drawn from the method's seed and
#'   stratified for classes. Or a fold label for each row, as a vector or a column
#'   name. Or an rsample object made from `X`.
#' @param cv_groups A vector or column name. Drawn folds keep each group's rows together.
#' @param result A result of `importance_cv()`.
#' @return A [pfi_result]; [importance_by_fold()] gives each fold's values.
#'   `cv_folds()` returns a list with each fold's `train` and `test` rows.
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' importance_cv(PFI(learner, random_state = 1), swiss, "Fertility", cv = 4)
#' @export
importance_cv <- function(
  object,
  X,
  y = NULL,
  cv = 5,
  ...,
  cv_groups = NULL,
  weights = NULL,
  strata = NULL,
  keep_rows = FALSE
) {
  check_no_dots(...)
  check_learner_method(object)
  check_data(X)
  check_flag(keep_rows, "keep_rows")
  seed <- resolve_seed(object$random_state)
  local_random_stream()
  outcome <- resolve_outcome(y, X, learner_adapter(object$learner))
  groups <- row_argument(cv_groups, X, "cv_groups")
  labels <- if (rlang::is_string(cv)) row_argument(cv, X, "cv") else list(values = cv)
  if (!is.null(cv_groups) && !is_number(cv)) {
    stop_argument("cv", "a count when `cv_groups` is given", cv)
  }
  has_classes <- !is.numeric(outcome$values) || all(outcome$values %in% c(0, 1, NA))
  folds <- make_folds(labels$values, nrow(X), if (has_classes) outcome$values, groups$values, seed)
  shared <- list(
    object = object,
    X = X,
    arguments = list(y = y, weights = weights, strata = strata),
    reserved = c(
      design_columns(X, weights = weights, strata = strata),
      groups$columns,
      labels$columns
    ),
    keep_rows = keep_rows
  )
  tasks <- Map(
    function(fold, position) c(fold, seed = seed %% 2^50 + position),
    folds,
    seq_along(folds)
  )
  results <- map_tasks(tasks, fold_runner, shared, "Folds", user_code(object))
  combine_folds(results, folds, object, seed, nrow(X))
}

#' @rdname importance_cv
#' @export
cv_folds <- function(result) {
  result_info(result, intact = FALSE)$folds %||%
    stop_argument("result", "a result of importance_cv()", result)
}

check_learner_method <- function(object) {
  check_method(object)
  if (inherits(object, c("pfi_mda", "pfi_sobolmda"))) {
    stop_pfi(
      "argument",
      "{.fn {object$name}} is scored out of bag, so it takes no folds: use {.fn importance}."
    )
  }
  if (is.null(object$learner)) {
    stop_learner_needed("importance_cv")
  }
}

stop_learner_needed <- function(name) {
  stop_pfi(
    "learner",
    "{.fn {name}} refits the model, so {.arg estimator} must be a learner, not a fitted model.",
    i = "For example {.code function(X, y) lm(y ~ ., data.frame(X, y))}, or an untrained parsnip
         spec, workflow or mlr3 learner."
  )
}

# Returns `function(fold)`, which fits and scores one fold.
fold_runner <- function(object, X, arguments, reserved, keep_rows) {
  part <- function(rows) {
    lapply(arguments, function(value) {
      if (names_columns(value, X)) value else slice_optional(value, rows)
    })
  }
  function(fold) {
    object$random_state <- fold$seed
    object["statistical_test"] <- list(NULL)
    fitted <- fit_method(object, take_rows(X, fold$train), part(fold$train)$y, reserved)
    test <- part(fold$test)
    withCallingHandlers(
      importance(
        fitted,
        take_rows(X, fold$test),
        test$y,
        weights = test$weights,
        strata = test$strata,
        keep_rows = keep_rows
      ),
      pfi_message_rows = function(message) invokeRestart("muffleMessage")
    )
  }
}

combine_folds <- function(results, folds, object, seed, rows) {
  infos <- lapply(results, result_info)
  info <- infos[[1]]
  total <- function(name) Reduce(`+`, lapply(infos, function(one) one[[name]]))
  features <- unique(unlist(lapply(results, `[[`, "feature")))
  # A fold whose model does not use a feature does not list it, and its importance there is 0.
  stacked <- function(values_of) {
    do.call(
      rbind,
      lapply(results, function(result) {
        values <- rbind(values_of(result))
        filled <- matrix(0, nrow(values), length(features) * nrow(info$losses))
        filled[,
          (match(result$feature, features) - 1) * nrow(info$losses) + seq_len(nrow(info$losses))
        ] <- values
        filled
      })
    )
  }
  count <- length(folds)
  by_fold <- stacked(function(result) result$importance)
  overlap <- mean(vapply(folds, function(fold) length(fold$test) / length(fold$train), numeric(1)))
  centred <- scale(by_fold, scale = FALSE) * sqrt(1 + count * overlap)
  estimates <- list(
    importance = colMeans(by_fold),
    std_error = sqrt(colSums(centred^2) / (count * (count - 1))),
    mc_error = sqrt(colSums(stacked(function(result) result$mc_error)^2)) / count,
    # Spread so that a plain test on them has the corrected variance.
    pseudo_values = centred + rep(colMeans(by_fold), each = count)
  )
  estimates$p_value <- p_values(object$statistical_test, estimates, count - 1)
  for (name in c("baseline", "constant")) {
    info$losses[[name]] <- Reduce(`+`, lapply(infos, function(one) one$losses[[name]])) / count
  }
  info[c(
    "n_rows",
    "n_dropped",
    "n_given",
    "seed",
    "df",
    "folds",
    "by_fold",
    "by_permutation"
  )] <- list(total("n_rows"), total("n_dropped"), rows, seed, count - 1, folds, by_fold, NULL)
  info$engine <- engine_label(strsplit(vapply(infos, `[[`, "", "engine"), " and ", fixed = TRUE))
  if (!is.null(info$by_row)) {
    info$by_row <- stacked(function(result) result_info(result)$by_row)
    info$rows <- vctrs::vec_rbind(
      !!!Map(
        function(one, fold) {
          replace(one$rows, "row", list(fold$test[one$rows$row]))
        },
        infos,
        folds
      )
    )
  }
  inform_dropped(info$n_dropped, info$n_rows + info$n_dropped)
  assemble_result(features, estimates, info)
}
