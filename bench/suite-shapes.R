# The default engine on other sizes and kinds of problem. Only hstats and DALEX are timed:
# the other suites show that one of them is the fastest peer.

in_groups <- function(name) {
  function() c(on_friedman(name)(), list(groups = split(paste0("x", 1:20), rep(letters[1:5], 4))))
}

cases <- list(
  "xgboost, 200 rows" = on_friedman("xgboost", 200),
  "xgboost, 100,000 rows" = on_friedman("xgboost", 1e5),
  "xgboost, 500 features" = on_friedman("xgboost", 2000, 500),
  "xgboost, 10 classes" = function() {
    test <- as_classes(friedman(2000), 10)
    case <- fitters$xgboost(
      as_classes(friedman(5000), 10),
      test,
      objective = "multi:softprob",
      num_class = 10,
      rounds = 30
    )
    class_case(case$model, case, case$predict)
  },
  "xgboost, 5 groups" = in_groups("xgboost"),
  "ranger, 200 rows" = on_friedman("ranger", 200),
  "ranger, 100,000 rows" = on_friedman("ranger", 1e5, rounds = 50),
  "ranger, 500 features" = on_friedman("ranger", 2000, 500, rounds = 50),
  "ranger, 5 groups" = in_groups("ranger"),
  "ranger, 10 classes" = function() {
    train <- as_classes(friedman(5000), 10)
    model <- ranger::ranger(x = train$X, y = factor(train$y), num.trees = 100, probability = TRUE)
    class_case(model, as_classes(friedman(2000), 10), function(model, X) {
      predict(model, X)$predictions
    })
  },
  "ranger, ames" = on_real("ranger", "ames"),
  "`lm`, 100,000 rows" = on_friedman("lm", 1e5),
  "`lm`, 500 features" = on_friedman("lm", 2000, 500),
  "`lm`, ames" = on_real("lm", "ames"),
  "`lm`, mtcars" = function() {
    fitters$lm(list(X = mtcars[-1], y = mtcars$mpg), list(X = mtcars[-1], y = mtcars$mpg))
  },
  "multinom, 20 classes" = on_friedman("multinom", classes = 20),
  "nnet, 100,000 rows" = on_friedman("nnet", 1e5),
  "nnet, ames" = on_real("nnet", "ames"),
  "svm, 500 features" = function() fitters$svm(friedman(300, 500), friedman(2000, 500)),
  "svm, 5 groups" = in_groups("svm"),
  "svm, credit_data" = on_real("svm", "credit_data"),
  "workflow with xgboost, credit_data" = on_real("workflow", "credit_data")
)

report("Other shapes, in ms", cases, function(make) {
  case <- make()
  case$peers <- case$peers %||% c("hstats", "DALEX")
  # A peer would take minutes for one feature.
  compare(if (nrow(case$X) > 1e4) replace(case, "peers", list(character())) else case)$cells
})
