train <- subject_data()
test <- subject_data(2)
three <- c("a", "b", "site")

test_that("ols and Glm are native, with splines, interactions and offsets", {
  needs("rms", "survival")
  local_rms()
  formulas <- c(
    y ~ rcs(a, 4) * site + pol(b, 2),
    y ~ rcs(a, 3) + lsp(b, 0) + site + rcs(a, 3) %ia% site
  )
  for (formula in formulas) {
    model <- rms::ols(formula, train)
    expect_library(model, test, test$y, three, function(X) predict(model, X))
  }
  expect_knows_rows(model, train, test)
  expect_drops_missing(model, test)
  expect_false(anyNA(run_briefly(model, train)$std_error))
  expect_null(pfi_adapter(rms::ols(y ~ a + b, train, penalty = 1))$parameters)
  model <- rms::ols(y ~ a + scored(misses) + catg(status), train)
  expect_library(model, test, test$y, c("a", "misses", "status"), function(X) predict(model, X))

  model <- rms::ols(log(count + 1) ~ a + b + offset(log(exposure)), train)
  expect_own_score(mean(residuals(model)^2), model, train, engines = both_engines)
  model <- rms::Glm(count ~ rcs(a, 3) + site + offset(log(exposure)), poisson, train)
  expect_own_score(
    plain_mse(train$count, fitted(model)),
    model,
    train,
    loss = "mse",
    engines = both_engines
  )
  expect_knows_rows(model, train, test)
  model <- suppressWarnings(rms::Glm(two ~ a + b, binomial, train))
  expect_own_score(deviance(model) / 400, model, train, engines = both_engines)
})

test_that("lrm gives the probabilities of two classes, or of ordered ones", {
  needs("rms", "survival")
  local_rms()
  model <- rms::lrm(two ~ rcs(a, 3) + b * site, train)
  own <- function(X) predict(model, X, type = "fitted")
  expect_library(model, test, test$two, three, own, plain_log_loss)
  model <- rms::lrm(three ~ rcs(a, 3) + b * site, train)
  own <- function(X) `colnames<-`(predict(model, X, type = "fitted.ind"), levels(train$three))
  expect_library(model, test, test$three, three, own, plain_log_loss)
  expect_knows_rows(model, train, test)
  expect_drops_missing(model, test)
  for (formula in c(event ~ a + offset(b), I(y > 1) ~ a, three ~ a + offset(b), misses ~ a)) {
    model <- rms::lrm(formula, train)
    expect_own_score(utils::tail(deviance(model), 1) / 400, model, train, engines = both_engines)
  }
})

test_that("cph is scored as a risk within its strata", {
  needs("rms", "survival")
  local_rms()
  y <- survival::Surv(test$time, test$status)
  model <- rms::cph(Surv(time, status) ~ rcs(a, 3) + b * strat(site), train)
  concordance <- function(y, risk) {
    -survival::concordancefit(y, risk, test$site, reverse = TRUE)$concordance
  }
  own <- function(X) as.vector(predict(model, X))
  permutations <- some_permutations(200)
  for (engine in both_engines) {
    result <- pfi_importance(model, test, permutations = permutations, engine = engine)
    expect_equal(baseline_loss(result), -concordance(y, own(test)))
    expected <- brute_force(own, test, y, concordance, permutations, c("a", "b"))
    expect_equal(result$importance, expected)
  }
  expect_knows_rows(model, train, test)
})

test_that("cph has the library's survival curves if it kept what they need", {
  needs("rms", "survival")
  local_rms()
  times <- c(0.02, 0.1)
  for (formula in c(Surv(time, status) ~ a + b, Surv(time, status) ~ rcs(a, 3) + strat(site))) {
    for (kept in list(list(surv = TRUE), list(x = TRUE, y = TRUE))) {
      model <- rlang::inject(rms::cph(formula, train, !!!kept))
      own <- function(row) suppressWarnings(rms::survest(model, test[row, ], times = times))$surv
      expect_equal(
        pfi_adapter(model)$predict_survival(model, test[1:8, ], times),
        unname(t(vapply(1:8, own, times)))
      )
      expect_native(model, test, loss = survival_brier_score(times))
    }
  }
  both <- c("a", "site")
  expect_native(
    model,
    test,
    loss = survival_brier_score(times),
    features_groups = both,
    engine = "native and predict"
  )
  bare <- rms::cph(formula, train)
  expect_error(run_briefly(bare, test, loss = survival_brier_score(times)), "surv = TRUE")
})
