d <- outcome_data()
x <- as.matrix(d[c("a", "b")])

test_that("coxph and survreg are scored by their own concordance", {
  local_survival()
  models <- list(
    coxph(Surv(time, status) ~ a + b, d),
    coxph(Surv(time, status == 0) ~ a + b, d),
    coxph(Surv(time, status) ~ a + offset(b / 2), d),
    coxph(Surv(time, status) ~ a + b, d, cluster = site),
    coxph(Surv(time, status) ~ pspline(a, df = 2) + b, d),
    coxph(Surv(time, status) ~ ridge(a, b, theta = 1), d),
    survreg(Surv(time, status) ~ a + b, d),
    survreg(Surv(log(time), status) ~ a + b, d, dist = "gaussian"),
    survreg(Surv(time, status) ~ a + offset(-b / 2), d, dist = "lognormal")
  )
  for (model in models) {
    result <- expect_own_score(concordance(model)$concordance, model, d, engines = "auto")
    expect_gt(result$importance[result$feature == "a"], 0)
  }
  weighted <- coxph(Surv(time, status) ~ a + b, d, weights = exposure)
  expect_own_score(concordance(weighted)$concordance, weighted, d, weights = "exposure")
})

test_that("risks are compared within strata, which are not features", {
  local_survival()
  models <- list(
    coxph(Surv(time, status) ~ a + b + strata(site), d),
    coxph(Surv(time, status) ~ a + b + strata(site, event), d),
    coxph(Surv(time, status) ~ a + b + strata(site) + strata(exposure > 2), d),
    coxph(Surv(time, status) ~ a + b + survival::strata(site), d),
    coxph(Surv(time, status) ~ a * strata(site) + b, d),
    survreg(Surv(time, status) ~ a + b + strata(site), d)
  )
  for (model in models) {
    result <- expect_own_score(concordance(model)$concordance, model, d, engines = "auto")
    expect_setequal(result$feature, c("a", "b"))
  }
  own <- concordance(models[[1]])$concordance
  expect_own_score(own, models[[1]], d[c("a", "b", "site")], Surv(d$time, d$status))
})

test_that("clogit is scored within its matched sets, on any number of rows", {
  local_survival()
  model <- survival::clogit(event ~ a + b + strata(site), d, method = "efron")
  expect_own_score(model$concordance[["concordance"]], model, d)
  part <- d[1:90, ]
  own <- concordance(event ~ model$linear.predictors[1:90] + strata(site), part)
  expect_own_score(own$concordance, model, part)
})

test_that("a Cox model whose predict() leaves a term out asks for `method`", {
  local_survival()
  models <- list(
    coxph(Surv(time, status) ~ a + frailty(site, sparse = TRUE), d),
    coxph(Surv(time, status) ~ a + tt(b), d, tt = function(x, t, ...) x * t)
  )
  for (model in models) {
    expect_error(run_briefly(model, d), "method = function", class = "pfi_error")
  }
  risk <- function(model, X) X$a
  own <- concordance(Surv(time, status) ~ a, d, reverse = TRUE)$concordance
  expect_own_score(own, models[[1]], d, method = risk)
})

test_that("glmnet's Cox model is scored with its offset, and within its strata", {
  local_survival()
  needs("glmnet")
  y <- Surv(d$time, d$status)
  shift <- as.integer(d$site)
  fit <- function(...) suppressWarnings(glmnet::glmnet(x, ..., family = "cox", lambda = 0.01))
  model <- fit(y, offset = shift)
  own <- glmnet::assess.glmnet(model, x, y, newoffset = shift)$C
  expect_own_score(own, model, x, y, offset = shift)

  layered <- glmnet::stratifySurv(y, d$site)
  model <- fit(layered)
  own <- concordance(y ~ predict(model, x) + strata(d$site), reverse = TRUE)$concordance
  expect_own_score(own, model, x, layered)
  # A row that leaves takes its stratum along.
  longer <- glmnet::stratifySurv(Surv(c(1, d$time), c(1, d$status)), d$site[c(1, seq_along(y))])
  expect_own_score(own, model, rbind(NA, x), longer)
})

test_that("mgcv's Cox model takes its events from the weights", {
  local_survival()
  needs("mgcv")
  model <- mgcv::gam(time ~ s(a, k = 4) + b, mgcv::cox.ph(), d, weights = status)
  own <- concordance(Surv(time, status) ~ model$linear.predictors, d, reverse = TRUE)$concordance
  expect_own_score(own, model, d)
  expect_own_score(own, model, d[c("a", "b")], Surv(d$time, d$status))
  inlined <- do.call(mgcv::gam, list(time ~ a + b, mgcv::cox.ph(), d, weights = d$status))
  expect_error(run_briefly(inlined, d[rev(seq_len(nrow(d))), ]), "does not say")
  shifted <- mgcv::gam(time ~ a, mgcv::cox.ph(), d, weights = status, offset = b / 2)
  same <- coxph(Surv(time, status) ~ a + offset(b / 2), d)
  expect_own_score(concordance(same)$concordance, shifted, d, tolerance = 1e-4)

  data <- transform(d, layer = as.integer(site))
  model <- mgcv::gam(cbind(time, layer) ~ a + b, mgcv::cox.ph(), data, weights = status)
  same <- coxph(Surv(time, status) ~ a + b + strata(layer), data)
  expect_own_score(concordance(same)$concordance, model, data)
})

test_that("trees and boosters rank survival the right way round", {
  local_survival()
  needs("rpart", "gbm", "xgboost")
  withr::local_seed(1)
  y <- Surv(d$time, d$status)
  of_risk <- function(risk) concordance(y ~ risk, reverse = TRUE)$concordance
  tree <- rpart::rpart(Surv(time, status) ~ a + b, d, xval = 0)
  expect_own_score(of_risk(tree$frame$yval[tree$where]), tree, d)
  boosted <- gbm::gbm(Surv(time, status) ~ a + b, "coxph", d, n.trees = 20)
  expect_own_score(of_risk(boosted$fit), boosted, d)

  timed <- xgboost::xgboost(x, y, nrounds = 5, nthreads = 1)
  expect_own_score(concordance(y ~ predict(timed, x))$concordance, timed, x, y, tolerance = 1e-3)
  signed <- xgboost::xgb.DMatrix(x, label = d$time * (2 * d$status - 1), nthread = 1)
  cox <- xgboost::xgb.train(list(objective = "survival:cox", nthread = 1), signed, 5)
  expect_own_score(of_risk(predict(cox, x)), cox, x, y, tolerance = 1e-3)
})

test_that("a model of the mean is not taken for a risk", {
  local_survival()
  model <- lm(log(time) ~ a + b, d)
  expect_error(run_briefly(model, d, Surv(d$time, d$status)), "method = function")
})
