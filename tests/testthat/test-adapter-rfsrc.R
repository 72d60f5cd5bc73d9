# Rounded columns put new rows on the thresholds, and `many` needs masks of two words.
rfsrc_data <- function(rows, seed) {
  data <- outcome_data(rows, seed)
  withr::local_seed(seed)
  data$a <- round(data$a, 1)
  data$many <- factor(sample(40, rows, TRUE), 0:40)
  data$grade <- ordered(findInterval(data$b, -1:1), 0:3)
  data$flag <- data$exposure > 2
  data
}
train <- rfsrc_data(200, 1)
test <- rfsrc_data(80, 2)
features <- c("a", "site", "many", "grade", "flag")

grow <- function(outcome, ..., data = train, with = randomForestSRC::rfsrc) {
  needs("randomForestSRC", "survival")
  withr::local_seed(1)
  formula <- as.formula(paste(outcome, "~", paste(features, collapse = "+")))
  with(formula, data, ntree = 10, ...)
}
withr::local_options(rf.cores = 1)

harrell <- function(data, risk) {
  survival::concordancefit(survival::Surv(data$time, data$status), risk, reverse = TRUE)$concordance
}

test_that("a regression forest has the library's own error, with levels matched by label", {
  # The library ignores the log().
  forest <- grow("log(y)")
  error <- predict(forest, test)$err.rate[10]
  rotated <- transform(test, site = factor(site, c("q", "r", "p")), many = as.character(many))
  expect_own_score(error, forest, rotated, engines = both_engines)
  expect_own_score(error, forest$forest, test, engines = "native")
  anonymous <- grow("y", with = randomForestSRC::rfsrc.anonymous)
  expect_own_score(predict(anonymous, test)$err.rate[10], anonymous, test, engines = "native")
})

test_that("a classifier has the library's own probabilities", {
  for (outcome in c("two", "three")) {
    forest <- grow(outcome, nodesize = 8)
    loss <- plain_log_loss(test[[outcome]], predict(forest, test)$predicted)
    expect_own_score(loss, forest, test, loss = "log_loss", engines = both_engines)
  }
})

test_that("an imbalanced forest picks the rare class from its share in training on", {
  rare <- function(data) transform(data, two = factor(rank(a + b) > 0.9 * length(a)))
  forest <- grow("two", data = rare(train), with = randomForestSRC::imbalanced)
  own <- predict(forest, rare(test))
  expect_true(any(own$predicted[, 2] == 0.1))
  error <- plain_error(rare(test)$two, own$class)
  expect_own_score(error, forest, rare(test), loss = "error_rate", engines = both_engines)
})

test_that("a survival forest's risk is its mortality", {
  forest <- grow("Surv(time, status)", nodesize = 5)
  own <- predict(forest, test)$predicted
  expect_own_score(harrell(test, as.vector(own)), forest, test, engines = both_engines)
})

test_that("a forest without values in its leaves is predicted by the library", {
  forest <- grow("Surv(time, status)", save.memory = TRUE)
  result <- expect_own_score(
    harrell(test, as.vector(predict(forest, test)$predicted)),
    forest,
    test
  )
  expect_match(glance(result)$engine_reason, "save.memory")
})

test_that("incomplete rows are left out, or imputed if the user asks", {
  gappy <- transform(test, a = replace(a, 1:9, NA), site = replace(site, 20:22, NA))
  forest <- grow("y", data = transform(train, a = replace(a, 1:30, NA)), na.action = "na.impute")
  expect_own_score(predict(forest, gappy)$err.rate[10], forest, gappy, engines = both_engines)
  imputed <- predict(forest, gappy[features], na.action = "na.random", seed = -1)$predicted
  imputing <- model_options(forest, na.action = "na.random")
  result <- expect_own_score(plain_mse(gappy$y, imputed), imputing, gappy, engines = "auto")
  expect_engine(result, "predict")
})

test_that("training rows are recognised, in part too", {
  for (outcome in c("y", "three", "Surv(time, status)")) {
    forest <- grow(outcome)
    is_seen <- function(data) {
      any(grepl("training rows, so", capture.output(suppressWarnings(run_briefly(forest, data)))))
    }
    expect_true(is_seen(train[120:41, ]))
    expect_false(is_seen(test))
  }
})

test_that("forests without one prediction are refused, and the hint's `method` works", {
  causes <- function(data) transform(data, status = status * (1 + event))
  competing <- grow("Surv(time, status)", data = causes(train))
  expect_error(run_briefly(competing, causes(test)), "competing risks", class = "pfi_error_model")
  first <- function(estimator, X) predict(estimator, X)$predicted[, 1]
  y <- survival::Surv(test$time, causes(test)$status == 1)
  expect_setequal(
    suppressWarnings(run_briefly(competing, test, y, method = first))$feature,
    features
  )

  several <- grow("cbind(y, count)")
  expect_error(run_briefly(several, test), "several outcomes", class = "pfi_error_model")
  first <- function(estimator, X) randomForestSRC::get.mv.predicted(predict(estimator, X))[, 1]
  error <- plain_mse(test$y, first(several, test))
  expect_own_score(error, several, test, "y", method = first, engines = "auto")

  expect_error(run_briefly(grow("y", forest = FALSE), test), "forest = TRUE")
})

test_that("a damaged forest is refused before the library reads it", {
  forest <- grow("y")
  looped <- forest
  looped$forest$nativeArray$brnodeID[1] <- 1L
  expect_error(run_briefly(looped, test), "damaged", class = "pfi_error_model")
  forest$forest$nativeArrayTNDS$tnREGR <- 1:3 / 2
  expect_error(run_briefly(forest, test), "damaged", class = "pfi_error_model")
})

test_that("MDA scores each tree on the rows that the library left out", {
  for (samptype in c("swor", "swr")) {
    forest <- grow("y", samptype = samptype, membership = TRUE)
    by_tree <- vapply(
      1:10,
      function(tree) {
        out <- train[forest$inbag[, tree] == 0, ]
        plain_mse(out$y, predict(forest, out, get.tree = tree)$predicted)
      },
      1
    )
    expect_equal(unname(baseline_loss(importance(MDA(forest), train))), mean(by_tree))
  }
  expect_gt(importance(SobolMDA(forest), train)$importance[1], 0.1)
  expect_error(importance(MDA(forest), train[200:1, ]), class = "pfi_error_training_data")
  expect_error(MDA(grow("y", bootstrap = "none")), "drew rows")
})

test_that("MDA agrees with the library's own importance for single trees", {
  needs("randomForestSRC", "survival")
  withr::local_seed(1)
  for (formula in c(two ~ a + b + site, three ~ a + b + site, Surv(time, status) ~ a + b + site)) {
    forest <- randomForestSRC::rfsrc(
      formula,
      train,
      ntree = 150,
      importance = "permute",
      block.size = 1,
      use.uno = FALSE
    )
    result <- importance(MDA(forest, random_state = 1), train)
    expect_lt(max(abs(result$importance - cbind(forest$importance)[, 1]) / result$mc_error), 5)
  }
})
