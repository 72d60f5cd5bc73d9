# A survival forest holds a cumulative hazard at every death time in every leaf, and ranger copies
# and averages all of them in each call. A mean commutes with picking or summing times, so the
# curves are cut down first, for the library and the native engine alike.

# `function(times)`, giving the `estimator` with each leaf's hazards at `times`; for NULL, with
# their sum, which is ranger's risk. It remembers what it has made.
ranger_reducer <- function(estimator) {
  made <- list()
  function(times = NULL) {
    require_forest(estimator, "write.forest")
    key <- paste(c("at", findInterval(times, estimator$forest$unique.death.times)), collapse = " ")
    made[[key]] <<- made[[key]] %||% reduce_hazards(estimator, times)
    made[[key]]
  }
}

reduce_hazards <- function(estimator, times) {
  forest <- estimator$forest
  steps <- findInterval(times, forest$unique.death.times)
  # Before the first death the hazard is 0.
  is_started <- steps > 0
  steps <- pmax(steps, 1L)
  reduce <- if (is.null(times)) sum else function(curve) curve[steps] * is_started
  forest$chf <- lapply(seq_len(forest$num.trees), function(tree) {
    curves <- forest$chf[tree][[1]]
    leaves <- which(forest$child.nodeIDs[[tree]][[1]] == 0)
    if (!is.list(curves) || any(lengths(curves[leaves]) != length(forest$unique.death.times))) {
      stop_pfi("model", "{.arg estimator} is damaged: a leaf lacks part of its curve.")
    }
    curves[leaves] <- lapply(curves[leaves], reduce)
    curves
  })
  forest$unique.death.times <- as.double(times %||% 0)
  estimator$forest <- forest
  estimator
}

# Whether `y` gives the concordance that the forest recorded. ranger scores a death and a censoring
# at the same time in a way of its own, so those pairs may go either way.
has_ranger_concordance <- function(forest, y, risk) {
  known <- !is.na(risk)
  y <- y[known]
  own <- survival::concordancefit(y, risk[known], reverse = TRUE, timefix = FALSE, std.err = FALSE)
  moments <- vctrs::vec_group_id(y[, 1])
  at_moment <- function(status) as.double(tabulate(moments[y[, 2] == status], max(moments)))
  tied <- sum(at_moment(0) * at_moment(1)) / sum(own$count[1:3])
  !isTRUE(abs(1 - own$concordance - forest$prediction.error) > tied + 1e-3)
}
