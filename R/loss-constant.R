# The best constant prediction, which shows whether a model is any use.

constant_loss <- function(loss, target, width, weights) {
  if (loss$kernel %in% c("auc", "roc_auc", "c_index", "c_index_ipcw", "cumulative_dynamic_auc")) {
    return(0.5)
  }
  if (!loss$per_row) {
    # A constant can be perfect on a metric such as specificity, which says nothing of the model.
    return(NA_real_)
  }
  is_survival <- target$task %in% c("survival", "censored")
  if (is_survival && loss$kernel == "foreign") {
    return(NA_real_)
  }
  rows <- length(loss$truth)
  shares <- (weights %||% rep(1, rows)) / sum(weights %||% rows)
  constant <- if (is_survival) {
    constant_survival(loss, shares, width)
  } else if (is.null(target$classes)) {
    rep_len(vapply(target$truth, central_value, numeric(1), shares, loss), width)
  } else {
    constant_classes(loss$truth, shares, target, width)
  }
  try_quietly(loss_value(loss, rep(constant, each = rows), weights)) %||% NA_real_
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
