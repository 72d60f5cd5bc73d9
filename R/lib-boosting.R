# What xgboost and lightgbm share.

# Whether these rows grew the first round of `trees`. In that round all rows weigh the same, so each
# tree's `leaf` has a `weight` in proportion to its rows, and a `value` that is linear in their mean
# outcome once the `penalty` is undone. `leaves` has a column for each tree.
grew_trees <- function(trees, leaves, y, penalty, has_classes) {
  leaves <- matrix(leaves, length(y))
  is_linear <- function(values, design) {
    all(abs(stats::.lm.fit(design, values)$residuals) <= 1e-4 * max(abs(values)))
  }
  chance <- 1
  for (position in seq_along(trees)) {
    tree <- trees[[position]]
    leaf <- match(leaves[, position], tree$leaf)
    counts <- tabulate(leaf, length(tree$leaf))
    if (any(counts == 0) || !is_linear(tree$weight, cbind(counts))) {
      return(FALSE)
    }
    target <- if (length(trees) > 1) y == position - 1 else y
    means <- rowsum(target - mean(target), leaf)[, 1] / counts
    if (!is_linear(means, cbind(1, tree$value * (1 + penalty / tree$weight)))) {
      return(FALSE)
    }
    # Any two means lie on a line.
    if (length(counts) > 2) {
      chance <- min(chance, tally_chance(leaf, if (has_classes || !is_continuous(y)) y))
    }
  }
  chance < 1e-5
}
