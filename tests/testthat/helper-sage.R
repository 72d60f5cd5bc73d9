# SAGE by its definition, in plain R: every subset of `groups`, with every row as background.
# `loss` is `function(y, prediction)`, and `weights` apply to the background.
enumerate_sage <- function(predict, X, y, loss, groups = colnames(X), weights = rep(1, nrow(X))) {
  rows <- nrow(X)
  groups <- unname(as.list(groups))
  known <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(groups))))
  losses <- apply(known, 1, function(is_known) {
    pairs <- X[rep(seq_len(rows), rows), , drop = FALSE]
    unknown <- unlist(groups[!is_known])
    pairs[, unknown] <- X[rep(seq_len(rows), each = rows), unknown]
    shares <- rep(weights / sum(weights), each = rows)
    loss(y, drop(rowsum(predict(pairs) * shares, rep(seq_len(rows), rows))))
  })
  vapply(
    seq_along(groups),
    function(group) {
      before <- which(!known[, group])
      chances <- 1 / length(groups) / choose(length(groups) - 1, rowSums(known)[before])
      sum(chances * (losses[before] - losses[before + 2^(group - 1)]))
    },
    numeric(1)
  )
}
