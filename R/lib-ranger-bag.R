# What a ranger forest recorded of its out-of-bag rows.
ranger_bag <- function(forest) {
  require_forest(forest, "write.forest")
  require_counts(forest[["inbag.counts"]])
  recorded <- ranger_recorded(forest)
  classes <- ranger_classes(forest$forest)
  kernel <- switch(
    forest$treetype,
    Regression = "mse",
    Classification = "error_rate",
    Survival = "c_index",
    "shortfall"
  )
  matches <- function(scores, y) {
    if (length(recorded) == 0) {
      return(TRUE)
    }
    if (kernel == "c_index") {
      return(agrees(scores, recorded) && has_ranger_concordance(forest, y, scores))
    }
    if (kernel == "mse") {
      return(
        agrees(scores, recorded) &&
          agrees(mean((y - recorded)^2, na.rm = TRUE), forest$prediction.error)
      )
    }
    shares <- if (NCOL(scores) == 1) cbind(1 - scores, scores) else scores
    if (kernel == "shortfall") {
      shortfall <- mean((1 - shares[cbind(seq_along(y), y + 1)])^2, na.rm = TRUE)
      return(agrees(shortfall, forest$prediction.error))
    }
    # Ties were broken at random, so the recorded class only has to be among the most voted.
    chosen <- match(as.character(recorded), classes)
    most <- shares[cbind(seq_along(y), max.col(shares, "first"))]
    agrees(shares[cbind(seq_along(y), chosen)], most) &&
      agrees(mean(chosen != y + 1, na.rm = TRUE), forest$prediction.error)
  }
  adapter_bag(ranger_counts(forest, recorded), kernel, matches)
}

# The out-of-bag predictions. A survival forest gives hazards of 0 for a row that it did not score.
ranger_recorded <- function(forest) {
  if (length(forest[["chf"]]) == 0) {
    return(forest$predictions)
  }
  risk <- rowSums(as.matrix(forest$chf))
  # So may a row that it did score. Only under `holdout` do the other trees skip all that one drew.
  is_holdout <- forest$num.trees > 1 && all(risk[forest$inbag.counts[[1]] > 0] == 0)
  replace(risk, risk == 0 & is_holdout, NA)
}

# Under `holdout = TRUE`, ranger scores only the rows of weight 0, which are those that it predicts.
ranger_counts <- function(forest, recorded) {
  counts <- forest[["inbag.counts"]]
  if (length(recorded) == 0) {
    if (!is.null(forest$call$holdout) && !isFALSE(forest$call$holdout)) {
      stop_pfi(
        "model",
        "Grow the forest with {.code oob.error = TRUE}, which records its held-out rows."
      )
    }
    return(counts)
  }
  unscored <- which(!has_values(recorded))
  if (length(unscored) == 0) {
    return(counts)
  }
  lapply(counts, function(drawn) replace(drawn, unscored[drawn[unscored] == 0], -1))
}
