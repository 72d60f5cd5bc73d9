train <- mixed_data(200)
test <- mixed_data(seed = 2)

test_that("losses equal scikit-learn's", {
  python <- python_answers()$losses
  expect_all <- function(expected, y, prediction) {
    for (name in names(expected)) {
      expect_equal(
        get(name)(y, prediction, python$weights),
        expected[[name]],
        tolerance = 1e-12,
        label = name
      )
    }
  }
  expect_all(python$numeric, python$y, python$prediction)
  expect_all(python$two, python$binary, python$score)
  expect_all(python$three, python$classes, python$shares)
  expect_all(list(hinge_loss = python$hinge_two), python$binary, python$decisions[, 1])
  expect_all(list(hinge_loss = python$hinge_three), python$classes, python$decisions)
  expect_equal(pinball_loss(0.9)(python$y, python$prediction, python$weights), python$pinball_90)
  expect_equal(roc_auc_score(python$classes, python$shares), python$auc_three)
  for (power in c(-1.5, 0, 1, 1.3, 2, 3.5)) {
    # Each outcome reaches the edge of what its power allows.
    y <- if (power <= 0) {
      python$y - 1
    } else if (power < 2) {
      floor(python$y)
    } else {
      python$y
    }
    expect_equal(
      tweedie_loss(power)(y, python$prediction, python$weights),
      python$tweedie[[as.character(power)]],
      tolerance = 1e-12
    )
  }
})

test_that("the Tweedie deviance refuses what lies outside its domain", {
  for (power in list(0.5, Inf, NA, "1", 1:2)) {
    expect_error(tweedie_loss(power), "power", class = "pfi_error_argument")
  }
  model <- glm(b ~ k, Gamma("log"), train)
  score <- function(y, power) pfi_importance(model, test, y, loss = tweedie_loss(power))
  expect_identical(score(replace(test$b, 1, 0), 1.5)$loss, "tweedie_1.5")
  expect_error(score(replace(test$b, 1, -1), 1.5), "zero or more", class = "pfi_error_loss")
  expect_error(score(replace(test$b, 1, 0), 3), "a positive", class = "pfi_error_loss")
  expect_false(is.finite(tweedie_loss(-1)(1:2, c(1, -1))))
})

test_that("the event is the second level of y, or 1, and the result names it", {
  needs("yardstick")
  model <- glm(two ~ a + f, binomial, train)
  yes <- predict(model, test, type = "response")
  for (y in list(test$two, rotate_levels(test$two))) {
    event <- levels(y)[2]
    own <- if (event == "yes") yes else 1 - yes
    result <- pfi_importance(model, test, y, loss = c("pr_auc", "f1", "auc"), n_permutations = 2)
    expect_equal(
      baseline_loss(result)[1:2],
      c(
        pr_auc = yardstick::pr_auc_vec(y, own, event_level = "second"),
        f1 = 2 * sum(own > 0.5 & y == event) / (sum(own > 0.5) + sum(y == event))
      )
    )
    expect_true(all(result$std_error > 0))
    expect_output(print(result), sprintf("f1 for the event \"%s\", .*Loss: auc, base", event))
  }
  shares <- cbind(`1` = c(0.9, 0.8, 0.7, 0.1), `0` = c(0.1, 0.2, 0.3, 0.9))
  expect_equal(f1_score(c(1, 1, 0, 0), shares), 0.8)
  no_events <- test[test$two == "no", ]
  for (loss in c("f1", "pr_auc")) {
    expect_error(pfi_importance(model, no_events, loss = loss), "yes", class = "pfi_error_loss")
  }
})

test_that("the concordance index equals survival's, with ties and weights", {
  needs("survival")
  y <- survival::Surv(test$k, test$two == "yes")
  expected <- survival::concordance(y ~ test$a, weights = test$b, reverse = TRUE)$concordance
  expect_equal(concordance_index(y, test$a, test$b), expected)
})

test_that("yardstick metrics give yardstick's values, and a useful feature is positive", {
  needs("yardstick", "nnet")
  permutations <- some_permutations(nrow(test))
  agrees <- function(model, y, name, predict) {
    metric <- getExportedValue("yardstick", name)
    sign <- if (attr(metric, "direction") == "maximize") -1 else 1
    by_vector <- function(y, prediction) {
      sign * getExportedValue("yardstick", paste0(name, "_vec"))(y, prediction)
    }
    result <- pfi_importance(model, test, loss = metric, permutations = permutations)
    expect_equal(
      result$importance,
      brute_force(predict, test, y, by_vector, permutations, c("a", "f")),
      label = name
    )
    expect_gt(result$importance[1], 0)
  }
  model <- lm(y ~ a + f, train)
  for (name in c("rmse", "mae", "rsq_trad", "huber_loss", "ccc")) {
    agrees(model, test$y, name, function(X) predict(model, X))
  }
  for (outcome in c("two", "three")) {
    model <- nnet::multinom(reformulate(c("a", "f"), outcome), train, trace = FALSE)
    shares <- function(X) {
      if (outcome == "two") 1 - predict(model, X, "probs") else predict(model, X, "probs")
    }
    for (name in c("mn_log_loss", "brier_class", "roc_auc", "pr_auc")) {
      agrees(model, test[[outcome]], name, shares)
    }
    for (name in c("accuracy", "f_meas")) {
      agrees(model, test[[outcome]], name, function(X) predict(model, X))
    }
  }
  set <- yardstick::metric_set(yardstick::rmse, yardstick::mape)
  expect_identical(
    unique(pfi_importance(lm(y ~ a, train), test, loss = set)$loss),
    c("rmse", "mape")
  )
})

test_that("several losses equal each one alone, and scores have no ratio", {
  model <- glm(two ~ a + f, binomial, train)
  names <- c("log_loss", "auc", "accuracy", "brier")
  together <- pfi_importance(model, test, loss = names, random_state = 1)
  for (name in names) {
    alone <- pfi_importance(model, test, loss = name, random_state = 1)
    expect_equal(together$importance[together$loss == name], alone$importance)
    expect_equal(baseline_loss(together)[[name]], baseline_loss(alone))
    expect_gt(alone$importance[1], 0)
    expect_identical(anyNA(alone$ratio), name %in% c("auc", "accuracy"))
  }
})

test_that("a loss written in R may give a value per row or one number", {
  model <- lm(y ~ a + f, train)
  losses <- list(
    "mae",
    rows = function(y, prediction) abs(y - prediction),
    whole = function(y, prediction, weights) {
      weighted.mean(abs(y - prediction), if (missing(weights)) y^0 else weights)
    }
  )
  result <- pfi_importance(model, test, loss = losses, weights = "b")
  by_loss <- split(as.data.frame(result), result$loss)
  expect_equal(
    by_loss$rows[c("importance", "std_error")],
    by_loss$mae[c("importance", "std_error")],
    ignore_attr = TRUE
  )
  expect_equal(by_loss$whole$importance, by_loss$mae$importance)
  expect_identical(by_loss$whole$std_error, c(NA_real_, NA_real_))
  expect_output(print(result), "No intervals")
  expect_error(
    pfi_importance(model, test, loss = plain_mse, weights = "b"),
    "weights",
    class = "pfi_error_loss"
  )
  expect_error(
    pfi_importance(model, test, loss = function(y, prediction) 1:2),
    class = "pfi_error_loss"
  )
})

test_that("a probability of zero for the true class gives a finite log loss", {
  expect_equal(log_loss(factor(c("a", "b")), c(0, 0)), -log(.Machine$double.eps) / 2)
})

test_that("a loss and a method that do not fit are an error naming both", {
  expect_error(
    pfi_importance(lm(y ~ a, train), test, loss = "accuracy", method = "predict"),
    "accuracy.*predict",
    class = "pfi_error_method"
  )
  expect_error(
    pfi_importance(
      glm(two ~ a, binomial, train),
      test,
      loss = "log_loss",
      method = "decision_function"
    ),
    "log_loss.*decision_function",
    class = "pfi_error_method"
  )
})

test_that("no result depends on the other losses", {
  needs("randomForest", "yardstick", "ranger")
  withr::local_seed(1)
  agree <- function(model, y, losses) {
    score <- function(loss) {
      pfi_importance(model, test, y, loss = loss, n_permutations = 3, random_state = 1)
    }
    together <- score(losses)
    for (position in seq_along(losses)) {
      alone <- score(losses[position])
      expect_equal(
        as.list(together[together$loss == alone$loss[1], ]),
        as.list(alone),
        ignore_attr = TRUE
      )
      expect_equal(baseline_loss(together)[[position]], baseline_loss(alone))
    }
  }
  class_of <- function(y, prediction) as.character(y) != as.character(prediction)
  forest <- randomForest::randomForest(two ~ a + f, train, ntree = 21, cutoff = c(0.9, 0.1))
  agree(forest, test$two, list("auc", "accuracy", class_of, "brier", yardstick::sens))
  coded <- as.integer(test$two) - 1
  squared <- function(y, prediction) (y - prediction)^2
  agree(
    glm(two ~ a + f, binomial, train),
    test$two,
    list("hinge", "log_loss", own = function(y, p) p)
  )
  agree(glm(I(two == "yes") ~ a + f, binomial, train), coded, list("mse", "auc", squared))
  agree(lm(I(two == "yes") ~ a + f, train), coded, list("auc", "mse", squared))
  quantiles <- ranger::ranger(y ~ a + f, train, num.trees = 9, quantreg = TRUE)
  agree(quantiles, test$y, list(pinball_loss(0.9), "mse", pinball_loss(0.1)))
})

test_that("yardstick's event is the first level of y, or the one that a tweak names", {
  needs("yardstick", "nnet")
  model <- glm(two ~ a + f, binomial, train)
  yes <- predict(model, test, type = "response")
  baseline <- function(y, loss) {
    baseline_loss(pfi_importance(model, test, y, loss = loss, n_permutations = 1))
  }
  second <- yardstick::metric_tweak("second", yardstick::pr_auc, event_level = "second")
  expected <- yardstick::pr_auc_vec(test$two, yes, event_level = "second")
  expect_equal(baseline(test$two, second), expected)
  expect_equal(baseline(rotate_levels(test$two), yardstick::pr_auc), expected)
  expect_equal(baseline(test$two, yardstick::pr_auc), yardstick::pr_auc_vec(test$two, 1 - yes))
  expect_named(
    baseline(test$two, yardstick::metric_set(second, yardstick::sens)),
    c("second", "sens")
  )
  chosen <- factor(ifelse(yes > 0.5, "yes", "no"), c("yes", "no"))
  expect_equal(
    baseline(rotate_levels(test$two), yardstick::sens),
    yardstick::sens_vec(rotate_levels(test$two), chosen)
  )

  three <- nnet::multinom(three ~ a + f, train, trace = FALSE)
  rotated <- rotate_levels(test$three)
  expect_equal(
    baseline_loss(pfi_importance(
      three,
      test,
      rotated,
      loss = yardstick::pr_auc,
      n_permutations = 1
    )),
    yardstick::pr_auc_vec(rotated, predict(three, test, "probs")[, levels(rotated)])
  )
})
