# The best constant prediction, which shows whether a model is any use.

constant_loss <- function(loss, target, width, weights) {
  if (loss$kernel %in% c("auc", "roc_auc", "c_index", "c_index_ipcw", "cumulative_dynamic_auc")) {
    return(0.5)
  }
  if (!loss$per_row) {
    # A constant can be perfect on a metric such as specificity, which says nothing of the model.
    return(NA_real_)
  }
  if (target$task %in% c("survival", "censored") && loss$kernel == "foreign") {
    return(NA_real_)
  }
  constant <- best_constant(loss, target, width, weights)
  try_quietly(loss_value(loss, rep(constant, each = length(loss$truth)), weights)) %||% NA_real_
}

# One row of an encoded prediction. Unless it `is_exact`, the mean stands in where no rule is known.
best_constant <- function(loss, target, width, weights, is_exact = FALSE) {
  rows <- length(loss$truth)
  if (loss$kernel == "foreign" && target$task %in% c("survival", "censored")) {
    stop_pfi("loss", "The best constant is not known for a survival loss that is written in R.")
  }
  is_unknown <- loss$kernel %in% c("foreign", "huber", "mape") && target$task == "numbers"
  if (is_exact && is_unknown && width == 1 && any(loss$truth != loss$truth[1])) {
    value <- function(constant) suppressWarnings(loss_value(loss, rep(constant, rows), weights))
    sign <- if (loss$is_score) -1 else 1
    bounds <- range(loss$truth)
    return(stats::optimize(function(x) sign * value(x), bounds, tol = 1e-9 * diff(bounds))$minimum)
  }
  shares <- (weights %||% rep(1, rows)) / sum(weights %||% rows)
  if (target$task %in% c("survival", "censored")) {
    # A risk only ranks, so any constant will do.
    if (loss$per_row) constant_survival(loss, shares, width) else rep(0.5, width)
  } else if (is.null(target$classes)) {
    rep_len(vapply(target$truth, central_value, numeric(1), shares, loss), width)
  } else {
    constant_classes(loss$truth, shares, target, width)
  }
}

central_value <- function(truth, shares, loss) {
  if (!loss$kernel %in% c("mae", "pinball")) {
    return(sum(truth * shares))
  }
  ranked <- order(truth)
  truth[ranked][match(TRUE, cumsum(shares[ranked]) >= (loss$quantile %||% 0.5))]
}

constant_classes <- function(truth, shares, target, width) {
  frequencies <- vapply(seq_along(target$classes) - 1, function(k) sum(shares[truth == k]), 1)
  commonest <- which.max(frequencies)
  switch(
    target$meaning,
    class = commonest - 1,
    score = if (width == 1) 2 * commonest - 3 else as.double(seq_len(width) == commonest),
    utils::tail(frequencies, width)
  )
}
