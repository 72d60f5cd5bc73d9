# The default engine on other sizes and kinds of problem. Only hstats and DALEX are timed:
# the other suites show that one of them is the fastest peer.

cases <- list(
  "xgboost, 200 rows" = on_friedman("xgboost", 200),
  "xgboost, 100,000 rows" = on_friedman("xgboost", 1e5),
  "xgboost, 500 features" = on_friedman("xgboost", 2000, 500),
  "xgboost, 3 classes" = function() {
    classes <- function(data) replace(data, "y", list(findInterval(data$y, c(12, 17))))
    case <- fitters$xgboost(
      classes(friedman(5000)),
      classes(friedman(2000)),
      objective = "multi:softprob",
      num_class = 3,
      rounds = 100
    )
    own_share <- function(y, p) mean(-log(p[cbind(seq_along(y), y + 1)]))
    replace(case, c("loss", "row_loss", "peers"), list(own_share, "mlogloss", "hstats"))
  },
  "xgboost, 5 groups" = function() {
    c(on_friedman("xgboost")(), list(groups = split(paste0("x", 1:20), rep(letters[1:5], 4))))
  },
  "ranger, 200 rows" = on_friedman("ranger", 200),
  "ranger, ames" = on_real("ranger", "ames"),
  "`lm`, 100,000 rows" = on_friedman("lm", 1e5),
  "`lm`, 500 features" = on_friedman("lm", 2000, 500),
  "`lm`, ames" = on_real("lm", "ames"),
  "`lm`, mtcars" = function() {
    fitters$lm(list(X = mtcars[-1], y = mtcars$mpg), list(X = mtcars[-1], y = mtcars$mpg))
  },
  "workflow with xgboost, credit_data" = on_real("workflow", "credit_data")
)

report("Other shapes, in ms", cases, function(make) {
  case <- make()
  own <- seconds(run_pfi(case))
  serial <- seconds(run_pfi(case, n_jobs = 1))
  one <- vapply(
    c("auto", "predict"),
    function(engine) seconds(run_pfi(case, n_permutations = 1, engine = engine)),
    1
  )
  case$peers <- case$peers %||% c("hstats", if (own < 0.05) "DALEX")
  others <- time_peers(if (is.null(case$groups)) case else replace(case, "peers", "DALEX"))
  c(
    pfi = milliseconds(own),
    "Fastest R peer" = others$label,
    "Speed-up" = times(others$best / own),
    "1 thread / 2" = times(serial / own),
    "auto / predict, 1 permutation" = times(one[[1]] / one[[2]])
  )
})
