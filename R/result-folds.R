# Puts the `results` of several `folds` of `n_given` rows together.
combine_folds <- function(results, folds, test, seed, n_given) {
  infos <- lapply(results, result_info)
  first <- infos[[1]]
  total <- function(part) Reduce(`+`, lapply(infos, part))
  features <- unique(unlist(lapply(results, `[[`, "feature")))
  stacked <- function(values_of) stack_folds(results, features, nrow(first$losses), values_of)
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
  averaged <- c("baseline", "constant", "clipped_share")
  in_data <- function(info, fold) replace(info$rows, "row", list(fold$test[info$rows$row]))
  # Repeated folds score a row several times.
  tested <- unique(unlist(lapply(folds, `[[`, "test")))
  left_out <- unique(unlist(Map(function(info, fold) fold$test[info$left_out], infos, folds)))
  info <- new_info(
    first$method,
    replace(first$losses, averaged, total(function(info) info$losses[averaged]) / count),
    n_rows = length(tested) - length(left_out),
    n_dropped = length(left_out),
    left_out = left_out,
    assumptions = unique(unlist(lapply(infos, `[[`, "assumptions"))),
    seed = seed,
    engine = engines_among(lapply(infos, `[[`, "engine")),
    n_given = n_given,
    n_strata = first$n_strata,
    n_permutations = first$n_permutations,
    df = count - 1,
    engine_reason = unlist(lapply(infos, `[[`, "engine_reason"))[1],
    sobol_multiple = first$sobol_multiple,
    by_fold = by_fold,
    by_row = if (!is.null(first$by_row)) stacked(function(result) result_info(result)$by_row),
    rows = if (!is.null(first$by_row)) vctrs::vec_rbind(!!!Map(in_data, infos, folds)),
    folds = folds
  )
  new_result(features, estimates, info, p_values(test, estimates, info$df))
}

# The rows that `values_of()` gives for each of `results`, with a column for each feature and loss.
# A fold whose model does not use a feature does not list it, and its importance there is 0.
stack_folds <- function(results, features, n_losses, values_of) {
  do.call(
    rbind,
    lapply(results, function(result) {
      values <- rbind(values_of(result))
      filled <- matrix(0, nrow(values), length(features) * n_losses)
      filled[, (match(result$feature, features) - 1) * n_losses + seq_len(n_losses)] <- values
      filled
    })
  )
}
