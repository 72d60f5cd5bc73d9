train <- mixed_data(200)
test <- mixed_data(seed = 2)
score <- function(model, X, ...) as.data.frame(pfi_importance(model, X, ..., random_state = 1))

test_that("a binomial glm is scored on probabilities, with classes matched by label", {
  needs("MASS")
  model <- glm(type ~ glu + bmi, binomial, MASS::Pima.tr)
  pima <- MASS::Pima.te
  result <- pfi_importance(model, pima, random_state = 1)
  expect_identical(result$loss, c("log_loss", "log_loss"))
  expect_equal(
    baseline_loss(result),
    plain_log_loss(pima$type, predict(model, pima, type = "response"))
  )
  for (y in list(factor(pima$type, c("Yes", "No")), as.character(pima$type))) {
    expect_identical(score(model, pima, y), as.data.frame(result))
  }
  for (y in list(pima$type == "Yes", as.integer(pima$type == "Yes"))) {
    expect_message(
      expect_identical(score(model, pima, y), as.data.frame(result)),
      class = "pfi_message_classes"
    )
  }
  expect_error(score(model, pima, pima$type == "No"), "contradict", class = "pfi_error_class")
  expect_error(
    score(model, pima, replace(as.character(pima$type), 1, "Maybe")),
    "Maybe",
    class = "pfi_error_class"
  )
})

test_that("counts of successes and failures are weighted proportions", {
  model <- glm(cbind(ncases, ncontrols) ~ agegp + alcgp, binomial, esoph)
  shares <- fitted(model)
  trials <- esoph$ncases + esoph$ncontrols
  expect_equal(
    baseline_loss(pfi_importance(model, esoph)),
    weighted.mean((esoph$ncases / trials - shares)^2, trials)
  )
})

test_that("columns and levels are aligned by name, and extra columns are not scored", {
  needs("xgboost", "glmnet", "randomForest", "ranger")
  withr::local_seed(1)
  x <- numeric_part(train)
  X <- numeric_part(test)
  for (model in list(
    xgboost::xgboost(x, train$y, nrounds = 5, nthreads = 1),
    glmnet::cv.glmnet(x, train$y)
  )) {
    for (engine in c("auto", "predict")) {
      expected <- score(model, X, test$y, engine = engine)
      expect_equal(score(model, X[, 5:1], test$y, engine = engine), expected)
      expect_equal(
        score(model, data.frame(id = "r", X[, 5:1], y = test$y), "y", engine = engine),
        expected
      )
    }
  }
  formula <- y ~ a + f + o
  messy <- transform(rev(test), f = rotate_levels(f), o = as.character(o), id = seq_along(a))
  for (model in list(
    lm(formula, train),
    ranger::ranger(formula, train, num.trees = 5),
    randomForest::randomForest(train[c("a", "f", "o")], train$y, ntree = 5)
  )) {
    expect_identical(score(model, messy, "y"), score(model, test, "y"))
  }
})

test_that("an offset is applied, and scored only if asked for", {
  needs("MASS")
  claims <- MASS::Insurance
  inside <- glm(Claims ~ District + Age + offset(log(Holders)), poisson, claims)
  for (model in list(
    inside,
    glm(Claims ~ District + Age, poisson, claims, offset = log(Holders))
  )) {
    own <- function(X) predict(inside, X, type = "response")
    expect_adapter(
      model,
      claims,
      claims$Claims,
      own,
      plain_mse,
      "native",
      features = c("District", "Age")
    )
    expect_adapter(
      model,
      claims,
      claims$Claims,
      own,
      plain_mse,
      features = "Holders",
      features_groups = "Holders"
    )
  }
})

test_that("a transformed outcome is scored on the model's scale", {
  needs("MASS")
  model <- lm(log(medv) ~ lstat + rm, MASS::Boston)
  expect_equal(baseline_loss(pfi_importance(model, MASS::Boston)), mean(residuals(model)^2))
  expect_identical(score(model, MASS::Boston, log(MASS::Boston$medv)), score(model, MASS::Boston))
  expect_error(score(model, MASS::Boston, "medv"), "log\\(medv\\)", class = "pfi_error_scale")
  expect_error(
    score(model, MASS::Boston[c("lstat", "rm")], MASS::Boston$medv),
    class = "pfi_error_scale"
  )
})

test_that("rows with no outcome or no prediction leave once", {
  needs("e1071", "rpart")
  formula <- Ozone ~ Solar.R + Wind
  complete <- na.omit(airquality[all.vars(formula)])
  for (model in list(lm(formula, airquality), e1071::svm(formula, airquality))) {
    expect_message(result <- pfi_importance(model, airquality, random_state = 1), "42 of 153")
    expect_equal(as.data.frame(result), score(model, complete))
    expect_identical(glance(result)$n_dropped, 42L)
  }
  expect_message(pfi_importance(rpart::rpart(formula, airquality), airquality), "37 of 153")
})

test_that("other containers and file readers give the clean result", {
  needs("tibble", "data.table", "readr", "haven")
  train$day <- as.Date("2020-01-01") + train$count
  test$day <- as.Date("2020-01-01") + test$count
  names(train)[1] <- names(test)[1] <- "a {b} %s"
  model <- glm(two ~ `a {b} %s` + k + f + o + day, binomial, train)
  expected <- score(model, test)
  csv <- withr::local_tempfile(fileext = ".csv")
  sav <- withr::local_tempfile(fileext = ".sav")
  write.csv(test, csv, row.names = FALSE)
  haven::write_sav(test[-1], sav)
  labelled <- haven::read_sav(sav)
  labelled[["a {b} %s"]] <- test[[1]]
  forms <- list(
    tibble::as_tibble(test),
    data.table::as.data.table(test),
    read.csv(csv),
    labelled,
    read.csv(csv, stringsAsFactors = TRUE),
    readr::read_csv(csv, show_col_types = FALSE)
  )
  for (form in forms) {
    expect_equal(score(model, form)[-1], expected[-1])
  }
})

test_that("a spreadsheet gives the clean result", {
  needs("readxl")
  sheet <- readxl::read_excel(readxl::readxl_example("datasets.xlsx"), "chickwts")
  model <- lm(weight ~ feed, chickwts)
  expect_equal(score(model, sheet), score(model, chickwts))
})

test_that("a predict function gets the user's container and types, and cannot change them", {
  needs("tibble", "data.table")
  X <- tibble::tibble(
    number = test$a,
    text = as.character(test$f),
    flag = test$a > 0,
    ordered = test$o,
    time = as.POSIXct("2020-01-01", "Asia/Tokyo") + test$k,
    gap = replace(test$b, 1:5, NA),
    block = cbind(test$a, test$b),
    items = as.list(test$k)
  )
  typed <- function(estimator, rows) {
    stopifnot(identical(rows[0, ], X[0, ]))
    rows$number + 4 * nchar(rows$text) + rows$block[, 2] * unlist(rows$items) / 9 + is.na(rows$gap)
  }
  permutations <- some_permutations(nrow(X))
  expect_equal(
    score(NULL, X, test$y, method = typed, permutations = permutations)$importance,
    brute_force(function(X) typed(NULL, X), X, test$y, plain_mse, permutations)
  )

  table <- data.table::as.data.table(test[c("a", "b")])
  writing <- function(estimator, rows) {
    data.table::set(rows, seq_len(nrow(rows)), "a", 2 * rows$a)
    rows$a + 4
  }
  score(NULL, table, test$y, method = writing)
  expect_identical(table$a, test$a)
})

test_that("matrix columns move as one feature", {
  train$block <- cbind(train$a, train$b)
  test$block <- cbind(test$a, test$b)
  expected <- score(
    lm(y ~ a + b + f, train),
    test,
    features_groups = list(block = c("a", "b"), f = "f")
  )
  for (engine in c("native", "predict")) {
    expect_equal(score(lm(y ~ block + f, train), test, engine = engine), expected)
  }
})

test_that("a sparse matrix stays sparse", {
  needs("glmnet", "Matrix")
  X <- numeric_part(test) * (test$b > 1.5)
  test$y <- test$y * (test$b > 1.5)
  sparse <- Matrix::Matrix(X, sparse = TRUE)
  model <- glmnet::glmnet(numeric_part(train), train$y, lambda = 0.01)
  checking <- function(estimator, X) if (inherits(X, "dgCMatrix")) predict(estimator, X)
  expected <- score(model, X, test$y)
  expect_equal(score(model, sparse[, 5:1], test$y, engine = "native"), expected)
  expect_equal(score(model, sparse, test$y, method = checking), expected)
})

test_that("several outcomes get a result each", {
  result <- score(lm(cbind(y, count) ~ a + f, train), test)
  for (outcome in c("y", "count")) {
    alone <- score(lm(reformulate(c("a", "f"), outcome), train), test)
    expect_equal(result$importance[result$output == outcome], alone$importance)
  }
})

test_that("a model no better than a constant is called that", {
  expect_warning(
    useless <- pfi_importance(lm(y ~ a, transform(train, y = -y)), test),
    class = "pfi_warning_baseline"
  )
  expect_output(print(useless), "no better than a constant")
  expect_no_match(capture_output(print(pfi_importance(lm(y ~ a, train), test))), "constant")
})

test_that("ranger's transformed outcome is found, or else missed aloud", {
  needs("ranger")
  forest <- ranger::ranger(
    log(Price) ~ .,
    data.frame(train[1:2], Price = 1e4 * train$b),
    num.trees = 9
  )
  houses <- data.frame(test[1:2], Price = 1e4 * test$b)
  expect_identical(score(forest, houses), score(forest, houses, log(houses$Price)))
  forest$call[[2]] <- quote(hidden_formula)
  expect_error(score(forest, houses), "transformed", class = "pfi_error_scale")
})

test_that("an outcome never takes a number from the workspace", {
  rlang::local_bindings(pfi_test_unit = 2, .env = globalenv())
  model <- lm(as.formula("I(y / pfi_test_unit) ~ a", globalenv()), train)
  expect_error(score(model, train), "pfi_test_unit", class = "pfi_error_outcome")
  expect_equal(baseline_loss(pfi_importance(model, train, train$y / 2)), mean(residuals(model)^2))
  model <- lm(I(y / pi) ~ a, train)
  expect_equal(baseline_loss(pfi_importance(model, train)), mean(residuals(model)^2))
})
