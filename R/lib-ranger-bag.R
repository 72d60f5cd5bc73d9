# What a ranger forest recorded of its out-of-bag rows.
ranger_bag <- function(forest) {
  require_forest(forest, "write.forest")
  require_counts(forest[["inbag.counts"]])
  recorded <- forest$predictions
  classes <- ranger_classes(forest$forest)
  kernel <- switch(forest$treetype, Regression = "mse", Classification = "error_rate", "shortfall")
  matches <- function(scores, y) {
    if (length(recorded) == 0) {
      return(TRUE)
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
  adapter_bag(ranger_counts(forest), kernel, matches)
}

# Under `holdout = TRUE`, ranger scores only the rows of weight 0, which are those that it predicts.
ranger_counts <- function(forest) {
  counts <- forest[["inbag.counts"]]
  if (length(forest$predictions) == 0) {
    if (!is.null(forest$call$holdout) && !isFALSE(forest$call$holdout)) {
      stop_pfi(
        "model",
        "Grow the forest with {.code oob.error = TRUE}, which records its held-out rows."
      )
    }
    return(counts)
  }
  unscored <- which(!has_values(forest$predictions))
  if (length(unscored) == 0) {
    return(counts)
  }
  lapply(counts, function(drawn) replace(drawn, unscored[drawn[unscored] == 0], -1))
}
