data <- mixed_data(300)
on <- function(outcome) reformulate(mixed_features, outcome)

# Both sides are means over trees of different shuffles, so they differ by Monte Carlo error.
expect_near <- function(result, theirs) {
  expect_lt(max(abs(result$importance - theirs) / result$mc_error), 5)
}

test_that("MDA agrees with ranger's own", {
  needs("ranger")
  for (case in list(
    list("y", FALSE),
    list("three", FALSE),
    list("three", TRUE),
    list("two", TRUE)
  )) {
    forest <- ranger::ranger(
      on(case[[1]]),
      data,
      probability = case[[2]],
      keep.inbag = TRUE,
      importance = "permutation",
      seed = 1
    )
    expect_near(
      importance(MDA(forest, random_state = 1), data, case[[1]]),
      forest$variable.importance
    )
  }
})

test_that("MDA agrees with randomForest's own, by class and scaled", {
  needs("randomForest")
  withr::local_seed(1)
  grow <- function(outcome, data) {
    randomForest::randomForest(
      on(outcome),
      data,
      keep.inbag = TRUE,
      importance = TRUE,
      na.action = na.omit
    )
  }
  gappy <- mixed_data(300, missing = TRUE)
  forest <- grow("y", gappy)
  expect_message(result <- importance(MDA(forest), gappy), class = "pfi_message_rows")
  expect_near(result, forest$importance[, 1])
  forest <- grow("three", data)
  result <- importance(MDA(forest), data)
  expect_near(result, forest$importance[, 4])
  expect_equal(
    importance_by_group(result)$importance,
    as.vector(t(forest$importance[, 1:3])),
    tolerance = 0.1
  )
  expect_near(importance(MDA(forest, scale = TRUE), data), importance(forest)[, 4])
})

test_that("MDA routes missing values as the trees do, on any number of threads", {
  needs("ranger")
  withr::local_seed(5)
  noisy <- transform(data, noise = replace(rnorm(300), 1:150, NA), a = replace(a, a > 0.5, NA))
  forest <- ranger::ranger(y ~ a + b + noise, noisy, keep.inbag = TRUE)
  score <- function(...) importance(MDA(forest, random_state = 1, ...), noisy)
  result <- score(n_jobs = 1)
  expect_lt(abs(result$importance[3]), 0.05 * result$importance[1])
  expect_identical(score(n_jobs = 2), result)
  grouped <- score(features_groups = list(a = "a", both = c("noise", "a")), n_permutations = 3)
  expect_near(grouped, result$importance[1])
})

# Each row's set of nodes at each depth, when it goes both ways at splits on `features`.
node_sets <- function(tree, X, features) {
  lapply(seq_len(nrow(X)), function(row) {
    sets <- list(0)
    while (!all(tree$terminal[sets[[length(sets)]] + 1])) {
      sets[[length(sets) + 1]] <- unlist(lapply(sets[[length(sets)]] + 1, function(node) {
        if (tree$terminal[node]) {
          return(node - 1)
        }
        children <- c(tree$leftChild[node], tree$rightChild[node])
        name <- tree$splitvarName[node]
        if (name %in% features) children else children[1 + (X[row, name] > tree$splitval[node])]
      }))
    }
    vapply(sets, toString, "")[pmin(1:30, length(sets))]
  })
}

plain_sobol_error <- function(forest, X, y, features) {
  by_tree <- sapply(seq_len(forest$num.trees), function(index) {
    sets <- do.call(rbind, node_sets(ranger::treeInfo(forest, index), X, features))
    drawn <- forest$inbag.counts[[index]]
    vapply(
      seq_along(y),
      function(row) {
        shared <- t(t(sets) == sets[row, ]) * drawn
        if (drawn[row] > 0) NA else weighted.mean(y, shared[, max(which(colSums(shared) > 0))])
      },
      numeric(1)
    )
  })
  mean((y - rowMeans(by_tree, na.rm = TRUE))^2, na.rm = TRUE)
}

test_that("Sobol-MDA equals a plain-R version", {
  needs("ranger")
  small <- friedman(70, 5)
  forest <- ranger::ranger(
    y ~ .,
    small,
    num.trees = 6,
    min.node.size = 2,
    keep.inbag = TRUE,
    seed = 1
  )
  groups <- list(x1 = "x1", x4 = "x4", pair = c("x2", "x5"))
  errors <- vapply(
    c(list(NULL), groups),
    function(group) plain_sobol_error(forest, small, small$y, group),
    1
  )
  result <- importance(SobolMDA(forest, features_groups = groups), small)
  expect_equal(result$importance, unname(errors[-1] - errors[1]) / var(small$y), tolerance = 1e-10)
  expect_equal(baseline_loss(result), forest$prediction.error)
  expect_identical(glance(result)$scale, "total Sobol index")
})

test_that("Sobol-MDA is near zero for a correlated null feature, where MDA is not", {
  needs("randomForest")
  withr::local_seed(1)
  correlated <- linear_data(800, c(2, 0, 1), correlated = 2)
  forest <- randomForest::randomForest(
    y ~ .,
    correlated,
    ntree = 100,
    keep.inbag = TRUE,
    corr.bias = TRUE
  )
  expect_lt(importance(SobolMDA(forest), correlated)$importance[2], 0.02)
  expect_gt(importance(MDA(forest), correlated)$importance[2] / var(correlated$y), 0.1)
})

test_that("a forest without counts, or other data than its own, is refused", {
  needs("ranger", "randomForest")
  withr::local_seed(1)
  expect_error(
    MDA(ranger::ranger(on("y"), data, num.trees = 5)),
    "keep.inbag = TRUE",
    class = "pfi_error_model"
  )
  expect_error(MDA(lm(y ~ a, data)), "forest", class = "pfi_error_argument")
  for (outcome in c("y", "two")) {
    forests <- list(
      ranger::ranger(on(outcome), data, num.trees = 20, keep.inbag = TRUE),
      randomForest::randomForest(on(outcome), data, ntree = 20, keep.inbag = TRUE)
    )
    for (forest in forests) {
      others <- list(data[-1, ], data[300:1, ], replace(data, outcome, list(rev(data[[outcome]]))))
      for (other in others) {
        expect_error(importance(MDA(forest), other, outcome), class = "pfi_error_training_data")
      }
    }
  }
  expect_error(importance(SobolMDA(forest), data), "regression", class = "pfi_error_model")
})
