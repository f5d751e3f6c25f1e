# Rscript serve.R FILE FUNCTION REPLIES: applies the function to each sample on standard input.
# A request is a block of samples: their number and the length of some R code, which is there if the
# columns' kinds have changed; the code; the seeds; the row counts; and the columns as doubles.
# A reply is doubles (the CPU seconds, two lengths and any numbers) and then JSON. When all answers
# are plain numbers of one shape, which is usual, the JSON holds only their names.
local({
  arguments <- commandArgs(TRUE)
  requests <- file("stdin", "rb")
  replies <- file(arguments[3], "wb", raw = TRUE)
  options(warn = 1)

  quoted <- function(text) {
    text <- gsub("[[:cntrl:]]", " ", gsub('(["\\\\])', "\\\\\\1", enc2utf8(text)))
    paste0('"', text, '"')
  }
  joined <- function(parts) paste0("[", paste(parts, collapse = ","), "]")
  encode <- function(value) {
    if (is.list(value)) {
      parts <- vapply(value, encode, "")
    } else if (is.character(value) || is.factor(value)) {
      parts <- quoted(as.character(value))
    } else {
      parts <- sprintf("%.17g", as.double(value))
      odd <- !is.finite(value)
      parts[odd] <- ifelse(is.na(value[odd]), "NaN", ifelse(value[odd] > 0, "Infinity", "-Infinity"))
    }
    if (is.null(names(value))) return(joined(parts))
    paste0('{"names":', joined(quoted(names(value))), ',"values":', joined(parts), "}")
  }
  tagged <- function(kind, content) sprintf('["%s",%s]', kind, content)
  reply <- function(kind, content, seconds = 0, numbers = NULL) {
    text <- charToRaw(tagged(kind, content))
    writeBin(c(seconds, length(numbers), length(text), numbers), replies)
    writeBin(text, replies)
    flush(replies)
  }
  failure <- function(error) {
    call <- conditionCall(error)
    where <- if (is.null(call)) "" else paste0(" in ", deparse(call, nlines = 1))
    quoted(paste0("Error", where, ": ", conditionMessage(error)))
  }
  cpu <- function() sum(unclass(proc.time())[-3L], na.rm = TRUE)  # with that of child processes

  # Files that are sourced by a computed name must be reported, since no hash holds them.
  sourced <- character()
  attach(name = "copula-lib", warn.conflicts = FALSE, list(source = function(file, local = FALSE, ...) {
    if (is.character(file)) sourced <<- union(sourced, normalizePath(file))
    base::source(file, local = if (isTRUE(local)) parent.frame() else local, ...)
  }))
  tryCatch({
    base::source(arguments[1], encoding = "UTF-8")
    if (!exists(arguments[2], globalenv(), inherits = FALSE)) stop("it has no function ", arguments[2], call. = FALSE)
    reply("value", "[]")
  }, error = function(error) reply("error", failure(error)))
  fit <- get0(arguments[2], globalenv())

  report_loaded <- function() {
    names <- setdiff(loadedNamespaces(), rownames(installed.packages(.Library, priority = "base")))
    versions <- vapply(names, function(name) getNamespaceVersion(name)[[1]], "", USE.NAMES = FALSE)
    reply("value", encode(list(c("R", sprintf("R %s", names)), c(as.character(getRversion()), versions), sourced)))
  }
  frame <- list2env(list(fit = fit), parent = globalenv())

  read_samples <- function(rows, columns) {
    values <- readBin(requests, "double", sum(rows) * length(columns))
    if (anyNA(values)) values[is.na(values)] <- NA
    samples <- vector("list", length(rows))
    used <- 0L
    for (i in seq_along(rows)) {
      sample <- columns
      for (k in seq_along(columns)) {
        sample[[k]] <- columns[[k]](values[used + seq_len(rows[i])])
        used <- used + rows[i]
      }
      attributes(sample) <- list(names = names(columns), class = "data.frame", row.names = c(NA, -rows[i]))
      samples[[i]] <- sample
    }
    samples
  }
  answer <- function(samples, seeds, call) {
    values <- vector("list", length(samples))
    errors <- character(length(samples))
    i <- 0L
    began <- cpu()
    # An error leaves the inner loop, which spares a handler for each call.
    while (i < length(samples)) tryCatch(
      while (i < length(samples)) {
        i <- i + 1L
        frame$sample <- samples[[i]]
        set.seed(seeds[i])
        values[i] <- list(eval(call, frame))
      },
      error = function(error) errors[i] <<- failure(error)
    )
    seconds <- cpu() - began
    alike <- length(unique(lapply(values, attributes))) == 1L && length(unique(lengths(values))) == 1L
    if (alike && !is.object(values[[1]]) && all(vapply(values, is.numeric, NA))) {
      return(reply("numbers", encode(names(values[[1]])), seconds, as.double(unlist(values, use.names = FALSE))))
    }
    each <- mapply(values, errors, FUN = function(value, error) {
      if (nzchar(error)) return(tagged("error", error))
      tryCatch(tagged("value", encode(value)), error = function(error) tagged("error", failure(error)))
    })
    reply("each", joined(each), seconds)
  }

  # R would compile these only after they have run slowly for a while.
  read_samples <- compiler::cmpfun(read_samples)
  answer <- compiler::cmpfun(answer)
  while (length(header <- readBin(requests, "integer", 2L)) == 2L && header[1L] > 0L) {
    if (header[2L] > 0L) {
      code <- rawToChar(readBin(requests, "raw", header[2L]))
      Encoding(code) <- "UTF-8"
      layout <- eval(parse(text = code, encoding = "UTF-8"), baseenv())
      call <- as.call(c(quote(fit), quote(sample), layout$options))
    }
    seeds <- readBin(requests, "integer", header[1L])
    rows <- readBin(requests, "integer", header[1L])
    samples <- read_samples(rows, layout$columns)
    answer(samples, seeds, call)
  }
  if (length(header)) report_loaded()
})
