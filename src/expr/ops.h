#ifndef EXPR_OPS_H
#define EXPR_OPS_H

#include "core/backend.h"
#include "expr/interpreter.h"

RISQ_BEGIN

typedef struct interpret_args {
    program code;
    int64_t count;
} interpret_args;

PORTABLE void interpret_row(const interpret_args *args, int64_t row)
{
    run_program(&args->code, row);
}

#define EXPR_OPS(OP) OP(interpret)
DECLARE_OPS(expr, EXPR_OPS)

RISQ_END

#endif
