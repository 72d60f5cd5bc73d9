#' Show a result as total Sobol indices
#'
#' A feature's total Sobol index is the share of the outcome's variance that is
#' lost without it. Under squared error and a perfect model, [LOCO()] estimates it
#' and [CFI()] estimates twice it, both times the variance. [SobolMDA()] is on this
#' scale already. [PFI()] has no such reading unless the features are independent.
#'
#' @param result A [pfi_result] of `CFI()` or `LOCO()` with the loss `"mse"`.
#' @param normalise `FALSE` to leave the index in the outcome's squared units.
#' @return A [pfi_result] on the new scale. The variance is taken as known.
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' as_sobol(cfi_importance(learner, quakes, "mag", random_state = 1))
#' @export
as_sobol <- function(result, normalise = TRUE) {
  info <- result_info(result)
  check_flag(normalise, "normalise")
  if (!is.null(info$conditioning_set)) {
    stop_pfi(
      "argument",
      "A Sobol index conditions on all other features: leave out {.arg conditioning_set}."
    )
  }
  if (is.null(info$sobol_multiple) || info$scale != "loss") {
    stop_pfi(
      "argument",
      "{.arg result} must be a loss increase from {.fn CFI} or {.fn LOCO}, not the
       {scale_labels[[info$scale]]} from {.fn {info$method}}."
    )
  }
  others <- intersect(result$loss, info$losses$loss[info$losses$kernel != "mse"])
  if (length(others) > 0) {
    stop_pfi("argument", "Sobol indices need the loss {.val mse}, not {.val {others}}.")
  }
  # The best constant's squared error is the variance.
  divisors <- info$sobol_multiple * if (normalise) info$losses$constant else 1
  rescale_result(result, 1 / divisors, if (normalise) "sobol" else "raw_sobol")
}

# Multiplies a result and its details by `factors`: one, or one for each loss.
rescale_result <- function(result, factors, scale) {
  info <- result_info(result)
  factors <- rep_len(factors, nrow(info$index))
  own <- factors[result_positions(result)]
  for (name in intersect(scale_columns, names(result))) {
    result[[name]] <- result[[name]] * own
  }
  for (name in c("by_permutation", "by_row", "by_donor", "by_fold", "influence")) {
    if (!is.null(info[[name]])) {
      info[[name]] <- info[[name]] * rep(factors, each = nrow(info[[name]]))
    }
  }
  info$index$importance <- info$index$importance * factors
  info$scale <- scale
  attr(result, "pfi") <- info
  result
}
