# ranger keeps neither columns nor outcome, so it knows only its training set as a whole.
ranger_trained_on <- function(predict, risk, classes) {
  training_check(function(estimator, X, y) {
    if (NROW(y) != estimator$num.samples) {
      return(NA)
    }
    forest <- estimator$forest
    if (estimator$treetype == "Survival") {
      return(if (has_death_times(forest, y, risk(estimator, X))) TRUE)
    }
    y <- outcome_numbers(y, classes)
    error <- ranger_error(estimator, y, classes)
    in_order <- is_near(error, estimator$prediction.error)
    fills <- function(y) {
      trees <- min(estimator$num.trees, 200)
      leaves <- predict(estimator, X, type = "terminalNodes", num.trees = trees)$predictions
      fills_leaves(leaves + 1, y, function(tree) ranger_cells(estimator, tree, classes))
    }
    is_seen <- if (!is.null(classes)) {
      # A count of errors often agrees by chance, and always for sorted classes.
      (in_order || splits_between(forest, X)) && fills(y)
    } else if (in_order) {
      same_sequence(y, y) || fills(rep(1, length(y)))
    } else {
      variance <- estimator$prediction.error / (1 - estimator$r.squared)
      # Standardised outcomes all have the same variance.
      is_near(stats::var(y), variance) &&
        !is_near(variance, 1) &&
        follows_outcome(predict(estimator, X)$predictions, y)
    }
    if (is_seen) TRUE
  })
}

is_near <- function(value, recorded) isTRUE(abs(value - recorded) <= 1e-9 * abs(recorded))

# The out-of-bag error, if `y` were the training outcome in its order.
ranger_error <- function(estimator, y, classes) {
  recorded <- estimator$predictions
  if (length(recorded) == 0) {
    return(NA)
  }
  errors <- if (is.null(classes)) {
    (y - recorded)^2
  } else if (is.matrix(recorded)) {
    labels <- colnames(recorded) %||% as.character(estimator$forest$class.values)
    (1 - recorded[cbind(seq_along(y), match(classes, labels)[y])])^2
  } else {
    class_positions(recorded, classes) != y
  }
  mean(errors, na.rm = TRUE)
}

# Whether the first trees' roots split halfway between two values of `X`, as on the training rows.
splits_between <- function(forest, X) {
  for (tree in seq_len(min(forest$num.trees, 5))) {
    name <- forest$independent.variable.names[forest$split.varIDs[[tree]][1] + 1]
    values <- column_values(X, match(name, column_names(X)))
    mirrored <- function() 2 * forest$split.values[[tree]][1] - values
    if (is.numeric(values) && !any(signif(mirrored(), 8) %in% signif(values, 8))) {
      return(FALSE)
    }
  }
  TRUE
}

ranger_cells <- function(estimator, tree, classes) {
  forest <- estimator$forest
  leaf <- which(forest$child.nodeIDs[[tree]][[1]] == 0)
  if (is.null(classes)) {
    return(list(leaf = leaf, class = 1))
  }
  codes <- sort(forest$class.values)
  if (estimator$treetype == "Classification") {
    return(list(leaf = leaf, class = match(forest$split.values[[tree]][leaf], codes)))
  }
  shares <- matrix(unlist(forest$terminal.class.counts[[tree]][leaf]), length(codes))
  held <- which(shares > 0, arr.ind = TRUE)
  list(leaf = leaf[held[, 2]], class = match(forest$class.values, codes)[held[, 1]])
}

# New rows would lack some of the rare times, and their `risk` is evaluated only if they do not.
has_death_times <- function(forest, y, risk) {
  times <- row_keys(one_column(y))
  counts <- tabulate(
    match(times, row_keys(forest$unique.death.times)),
    length(forest$unique.death.times)
  )
  died <- unclass(y)[, 2] == 1
  all(counts > 0) && sum(counts == 1) >= 20 && follows_outcome(-risk[died], times[died])
}
