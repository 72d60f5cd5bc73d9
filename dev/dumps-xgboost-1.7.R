# Writes a dump in the layout that xgboost had before 2.0, and that version's own margins.
# Run it with xgboost 1.7, which conda-forge has for R 4.3.

stopifnot(startsWith(getNamespaceVersion("xgboost"), "1.7."))
set.seed(1)
x <- matrix(round(rnorm(600), 1), 200)
y <- findInterval(rowSums(x) + rnorm(200), c(-1, 1))
x[sample(600, 60)] <- NA
dataset <- function(rows) xgboost::xgb.DMatrix(x[rows, ], label = y[rows])

# With classes and parallel trees, the number of trees before the early stop needs both.
booster <- xgboost::xgb.train(
  list(
    objective = "multi:softprob",
    num_class = 3,
    num_parallel_tree = 2,
    subsample = 0.7,
    max_depth = 1,
    eta = 2,
    nthread = 1
  ),
  dataset(1:150),
  20,
  list(test = dataset(151:200)),
  early_stopping_rounds = 1,
  verbose = 0
)
stopifnot(booster$best_iteration > 1, booster$best_iteration < booster$niter)
writeBin(xgboost::xgb.save.raw(booster, "ubj"), "src/core/tests/dumps/xgboost-1.7.ubj")

# Each line has a row's three features, then its three margins.
rows <- x[1:20, ]
margins <- predict(booster, rows, outputmargin = TRUE, reshape = TRUE)
utils::write.table(
  cbind(rows, signif(margins, 8)),
  "src/core/tests/dumps/xgboost-1.7.txt",
  na = "NaN",
  row.names = FALSE,
  col.names = FALSE
)
