# The trees of a randomForestSRC forest, and the rows that each was grown on.

# The library predicts from a fit, or from its `forest` alone.
rfsrc_forest <- function(estimator) {
  if (inherits(estimator, "forest")) estimator else estimator[["forest"]]
}

require_rfsrc <- function(estimator) {
  family <- estimator$family
  if (family == "surv-CR") {
    stop_pfi(
      "model",
      "This forest models competing risks, so it has no single risk.",
      i = "Give {.arg y} and a {.arg method} for one cause, such as
           {.code function(estimator, X) predict(estimator, X)$predicted[, 1]}."
    )
  }
  if (endsWith(family, "+")) {
    stop_pfi(
      "model",
      "This forest has several outcomes.",
      i = "Give one as {.arg y}, with a {.arg method} such as {.code function(estimator, X)
           randomForestSRC::get.mv.predicted(predict(estimator, X))[, 1]}."
    )
  }
  is_supervised <- family %in% c("regr", "class", "surv")
  require_forest(list(forest = if (is_supervised) rfsrc_forest(estimator)$nativeArray), "forest")
}

rfsrc_native <- function(estimator, X, method, times = NULL) {
  forest <- rfsrc_forest(estimator)
  if (any(columns_with_missing(X))) {
    native_decline("randomForestSRC imputes missing values at random")
  }
  values <- rfsrc_leaves(forest, times)
  if (is.null(values)) {
    native_decline("its leaves keep no values, as under `save.memory = TRUE`")
  }
  rfsrc_trees(forest, values)
}

# What each leaf predicts, with a row for each score; NULL if the forest did not keep it.
rfsrc_leaves <- function(forest, times = NULL) {
  kept <- forest$nativeArrayTNDS
  if (!isTRUE(forest$terminal.quants)) {
    return(NULL)
  }
  if (!is.null(times)) {
    steps <- findInterval(times, forest$time.interest)
    starts <- (seq_len(sum(forest$leafCount)) - 1) * length(forest$time.interest)
    values <- matrix(kept$tnSURV[outer(pmax(steps, 1), starts, "+")], length(times))
    values[steps == 0, ] <- 1
    return(values)
  }
  if (forest$family != "class") {
    return(kept$tnREGR %||% kept$tnMORT)
  }
  counts <- matrix(kept$tnCLAS, nlevels(forest$yvar))
  shares <- counts / rep(colSums(counts), each = nrow(counts))
  if (nrow(shares) == 2) shares[2, ] else shares
}

rfsrc_trees <- function(forest, values) {
  nodes <- forest$nativeArray
  trees <- list(
    sizes = as.integer(forest$leafCount),
    right = as.integer(nodes$brnodeID),
    columns = as.integer(nodes$parmID),
    thresholds = as.double(nodes$contPT),
    leaves = as.integer(nodes$nodeID),
    mask_sizes = as.integer(nodes$mwcpSZ),
    mask_starts = as.integer(nodes$fsrecID),
    masks = as.integer(forest$nativeFactorArray$mwcpPT),
    values = values,
    scores = if (is.matrix(values)) nrow(values) else 1
  )
  native_trees(trees, "rfsrc")
}

# The forest lists the rows that were drawn into each leaf, tree by tree.
rfsrc_bag <- function(estimator) {
  require_rfsrc(estimator)
  forest <- rfsrc_forest(estimator)
  kept <- forest$nativeArrayTNDS
  if (is.null(kept$tnRMBR) || forest$bootstrap == "none") {
    stop_pfi("model", "Scoring out of bag needs a forest that drew rows, and kept which ones.")
  }
  ends <- cumsum(as.double(kept$tnRCNT))[cumsum(forest$leafCount)]
  counts <- Map(
    function(first, last) tabulate(kept$tnRMBR[first:last], forest$n),
    c(0, ends[-length(ends)]) + 1,
    ends
  )
  recorded <- estimator$predicted.oob
  matches <- function(scores, y) {
    outcome <- switch(
      forest$family,
      class = as.integer(forest$yvar) - 1,
      surv = cbind(forest$yvar[[1]], forest$yvar[[2]] > 0),
      regr = forest$yvar
    )
    agrees(unclass(y), outcome) &&
      (is.null(recorded) || agrees(scores, if (NCOL(recorded) == 2) recorded[, 2] else recorded))
  }
  loss <- switch(forest$family, regr = "mse", class = "error_rate", surv = "c_index")
  adapter_bag(counts, loss, matches)
}
