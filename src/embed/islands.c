#include "embed/islands.h"

#include <stdlib.h>

#include "embed/components.h"
#include "primitives/primitives.h"

enum { PIECE_ROWS = 256, MOST_LARGE_ISLANDS = 256 };

/* Replaces each row's root by its island. */
static risq_status number_islands(risq_context *context, int32_t *labels, int64_t rows,
                                  islands *found)
{
    int32_t *by_root;
    uint64_t *keys;
    TRY(HOST_SCRATCH(context, by_root, rows));
    for (int64_t row = 0; row < rows; row++)
        found->count += by_root[labels[row]]++ == 0;
    TRY(HOST_SCRATCH(context, keys, found->count));
    TRY(HOST_SCRATCH(context, found->sizes, found->count));
    for (int64_t root = 0, island = 0; island < found->count; root++)
        if (by_root[root])
            keys[island++] = (uint64_t)(rows - by_root[root]) << 32 | (uint64_t)root;
    qsort(keys, (size_t)found->count, sizeof *keys, compare_words);
    for (int32_t island = 0; island < found->count; island++) {
        found->sizes[island] = by_root[(uint32_t)keys[island]];
        by_root[(uint32_t)keys[island]] = island;
    }
    for (int64_t row = 0; row < rows; row++)
        labels[row] = by_root[labels[row]];
    return UPLOAD(context, found->of_row, labels, rows);
}

static risq_status list_members(risq_context *context, const int32_t *labels, int64_t rows,
                                islands *found)
{
    int32_t *members, *places;
    TRY(HOST_SCRATCH(context, members, rows));
    TRY(HOST_SCRATCH(context, places, found->count));
    TRY(HOST_SCRATCH(context, found->pieces, rows / PIECE_ROWS + found->count));
    for (int32_t island = 0, begin = 0; island < found->count; island++) {
        places[island] = begin;
        for (int32_t left = found->sizes[island]; left > 0; left -= PIECE_ROWS) {
            int32_t end = begin + MIN(left, PIECE_ROWS);
            found->pieces[found->piece_count++] = (island_piece){begin, end, island};
            begin = end;
        }
    }
    for (int32_t row = 0; row < rows; row++)
        members[places[labels[row]]++] = row;
    TRY(UPLOAD(context, found->members, members, rows));
    return UPLOAD(context, found->pieces_there, found->pieces, found->piece_count);
}

risq_status find_islands(risq_context *context, const pruned_graph *graph, int64_t rows,
                         islands *found)
{
    int32_t *parents, *roots, *labels;
    *found = (islands){0};
    TRY(SCRATCH(context, parents, rows));
    TRY(SCRATCH(context, roots, rows));
    TRY(HOST_SCRATCH(context, labels, rows));
    TRY(enumerate_rows(context, parents, rows));
    TRY(RUN(context, embed, join_islands, .graph = *graph, .parents = parents,
            .count = graph->edges.count));
    TRY(find_set_roots(context, parents, rows, roots));
    TRY(DOWNLOAD(context, labels, roots, rows));
    TRY(number_islands(context, labels, rows, found));
    return list_members(context, labels, rows, found);
}

/* Into [island][column] of zeros on the host. */
static risq_status find_means(risq_context *context, const islands *all, const dense_matrix *points,
                              double *means)
{
    int64_t width = points->width, count = all->piece_count * width;
    double *there, *sums;
    TRY(SCRATCH(context, there, count));
    TRY(HOST_SCRATCH(context, sums, count));
    TRY(RUN(context, embed, sum_points, .points = reals_of(points), .members = all->members,
            .pieces = all->pieces_there, .sums = there, .count = count));
    TRY(DOWNLOAD(context, sums, there, count));
    for (int64_t i = 0; i < count; i++) {
        int64_t island = all->pieces[i / width].island;
        means[island * width + i % width] += sums[i] / all->sizes[island];
    }
    return RISQ_OK;
}

/* On the host, whatever the device, so that they do not depend on it. */
static risq_status project_means(risq_context *context, const double *means, int64_t count,
                                 int64_t width, int32_t dimensions, double *centres)
{
    risq_device device = context->device;
    dense_matrix table, projected;
    const risq_frame *frame;
    TRY(use_device(context, RISQ_HOST));
    TRY(matrix_upload(context, RISQ_FLOAT64, means, count, width, &table));
    TRY(frame_over_matrix(context, &table, &frame));
    TRY(principal_coordinates(context, frame, MIN(dimensions, MIN(count - 1, width)), 0,
                              &projected));
    for (int64_t island = 0; island < count; island++)
        memcpy(centres + island * dimensions, (double *)projected.cells + island * projected.width,
               (size_t)projected.width * sizeof *centres);
    return use_device(context, device);
}

static double nearest_other(const double *centres, int32_t count, int64_t dimensions,
                            int64_t island)
{
    double least = (double)INFINITY;
    for (int64_t other = 0; other < count; other++) {
        double squares = 0;
        for (int64_t axis = 0; axis < dimensions; axis++) {
            double gap = centres[island * dimensions + axis] - centres[other * dimensions + axis];
            squares += gap * gap;
        }
        least = squares > 0 ? MIN(least, squares) : least;
    }
    return is_finite(least) ? sqrt(least) : 1;
}

risq_status arrange_islands(risq_context *context, const islands *all, const dense_matrix *points,
                            int32_t dimensions, double *centres, double *radii)
{
    double *means;
    if (all->count > 1) {
        TRY(HOST_SCRATCH(context, means, all->count * points->width));
        TRY(find_means(context, all, points, means));
        TRY(project_means(context, means, all->count, points->width, dimensions, centres));
    }
    for (int32_t island = 0; island < all->count; island++)
        radii[island] =
            nearest_other(centres, MIN(all->count, MOST_LARGE_ISLANDS), dimensions, island) / 2;
    return RISQ_OK;
}
