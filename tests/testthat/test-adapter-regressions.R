train <- subject_data()
test <- subject_data(2)
three <- c("a", "b", "site")

test_that("pls needs its number of components, unless it has only one", {
  needs("pls")
  model <- pls::plsr(y ~ a + b + site, data = train, scale = TRUE)
  expect_error(run_briefly(model, test), "ncomp", class = "pfi_error_model")
  expect_error(run_briefly(model_options(model, ncomp = 5), test), "ncomp", class = "pfi_error")
  two <- model_options(model, ncomp = 2)
  expect_library(two, test, test$y, three, function(X) predict(model, X, ncomp = 2))
  expect_knows_rows(two, train, test)
  expect_drops_missing(two, test)

  spectra <- function(data) {
    transform(data, waves = I(outer(data$a, 1:4, function(a, k) sin(a / k))))
  }
  model <- pls::pcr(cbind(y, count) ~ waves + b, 1, data = spectra(train))
  score <- colMeans(residuals(model)^2)
  expect_own_score(score, model, spectra(train), engines = both_engines)
})

test_that("fixest scores its fixed effects, but not its instruments or its offset", {
  needs("fixest")
  check <- function(model, y, features, loss = plain_mse, ...) {
    own <- function(X) predict(model, X)
    expect_library(model, test, y, features, own, loss, "predict", ...)
  }
  model <- fixest::feols(y ~ a + site | subject[b], train)
  check(model, test$y, c(three, "subject"))
  expect_knows_rows(model, train, test)
  expect_drops_missing(model, test)
  check(fixest::feols(y ~ b | site | a ~ event, train), test$y, three)
  check(fixest::feglm(event ~ a + b | site, train, "logit"), test$event, three, plain_log_loss)
  check(
    fixest::fepois(count ~ a + offset(log(exposure)) | site, train),
    test$count,
    c("a", "site"),
    loss = plain_mse
  )

  model <- fixest::fepois(count ~ a | site, train, offset = log(train$exposure))
  expect_error(run_briefly(model, train), class = "pfi_error_offset")
  score <- mean(residuals(model)^2)
  expect_own_score(score, model, train, offset = log(train$exposure), loss = "mse")
})

test_that("wrappers keep their own predictions, and gain the native engine", {
  needs("caret", "parsnip", "mlr3learners", "MASS", "earth", "pls", "e1071", "naivebayes")
  local_attached("caret", "plsda")
  local_attached("earth", "contr.earth.response")
  by_caret <- function(formula, method, grid = NULL) {
    control <- caret::trainControl("none", classProbs = formula[[2]] != "y")
    model <- suppressWarnings(caret::train(
      formula,
      train,
      method = method,
      tuneGrid = grid,
      trControl = control
    ))
    y <- test[[formula[[2]]]]
    own <- function(X) as.matrix(predict(model, X, type = if (is.factor(y)) "prob" else "raw"))
    engine <- if (method == "pls" && is.factor(y)) "predict" else "native"
    expect_library(
      model,
      test,
      y,
      three,
      own,
      if (is.factor(y)) plain_log_loss else plain_mse,
      engine
    )
  }
  by_caret(three ~ a + b + site, "lda")
  by_caret(two ~ a + b + site, "qda")
  by_caret(three ~ a + b + site, "polr", data.frame(method = "probit"))
  by_caret(two ~ a + b + site, "earth", data.frame(degree = 1, nprune = 4))
  by_caret(three ~ a + b + site, "earth", data.frame(degree = 1, nprune = 4))
  by_caret(y ~ a + b + site, "pls", data.frame(ncomp = 2))
  by_caret(two ~ a + b + site, "pls", data.frame(ncomp = 2))
  by_caret(
    two ~ a + b + site,
    "naive_bayes",
    data.frame(laplace = 0, usekernel = FALSE, adjust = 1)
  )

  model <- fit(parsnip::mars("regression"), y ~ a + b + site, train)
  expect_library(model, test, test$y, three, function(X) predict(model, X)$.pred)
  model <- fit(parsnip::mars("classification", num_terms = 4), two ~ a + b + site, train)
  own <- function(X) predict(model, X, "prob")$.pred_churn
  expect_library(model, test, test$two, three, own, plain_log_loss)

  task <- mlr3::as_task_classif(train[c(three, "three")], target = "three")
  for (id in c("classif.lda", "classif.qda", "classif.naive_bayes")) {
    learner <- mlr3::lrn(id, predict_type = "prob")$train(task)
    own <- function(X) learner$predict_newdata(X[three])$prob
    expect_library(learner, test, test$three, three, own, plain_log_loss)
  }
})

test_that("saved models score the same in a process that has not loaded their libraries", {
  needs("earth", "lme4", "rms", "MASS", "naivebayes", "pls", "fixest")
  needs_glmmtmb()
  local_rms()
  detached <- function(text) stats::as.formula(text, globalenv())
  models <- suppressWarnings(list(
    rms::ols(detached("y ~ rcs(a, 3) + site"), train),
    rms::cph(detached("Surv(time, status) ~ rcs(a, 3) + strat(site)"), train),
    earth::earth(detached("two ~ a + site"), train, glm = list(family = binomial)),
    lme4::lmer(detached("y ~ a + (b | subject)"), train),
    glmmTMB::glmmTMB(detached("y ~ a + (1 | subject)"), train),
    MASS::polr(detached("three ~ a"), train),
    naivebayes::naive_bayes(three ~ a, train),
    pls::plsr(detached("y ~ a + b"), 1, data = train),
    fixest::feols(detached("y ~ a | site"), train)
  ))
  files <- vapply(models, function(model) tempfile(fileext = ".rds"), "")
  withr::defer(unlink(files))
  suppressWarnings(Map(saveRDS, models, files))
  score <- function(files, data) {
    lapply(files, function(file) {
      result <- pfi::pfi_importance(readRDS(file), data, n_permutations = 2, random_state = 1)
      list(result$importance, pfi::glance(result)$engine)
    })
  }
  expect_equal(in_new_process(score, files, test), score(files, test))
})
