/* The sorted set, against a plain list. */
#include "base/sorted.h"

#include "support/test.h"

enum { ITEMS = 1000 };

static fr_sorted_item items[ITEMS];

/* Each number below ITEMS once. */
static int scattered(int i)
{
    return i * 389 % ITEMS;
}

TEST(items_come_out_by_key_and_then_in_the_order_of_adding)
{
    fr_sorted set = {0};
    for (int i = 0; i < ITEMS; i++)
        fr__sorted_add(&set, &items[i], 1 + (uint64_t)scattered(i) / 10);
    CHECK(!fr__sorted_take_first(&set, 0));
    for (uint64_t key = 1; key <= ITEMS / 10; key++) {
        for (int i = 0; i < ITEMS; i++)
            if (items[i].key == key) REQUIRE(fr__sorted_take_first(&set, key) == &items[i]);
        CHECK(!fr__sorted_take_first(&set, key));
    }
    CHECK(!set.root);
}

TEST(the_last_item_up_to_a_key_is_found_among_those_that_are_left)
{
    fr_sorted set = {0};
    for (int i = 0; i < ITEMS; i++)
        fr__sorted_add(&set, &items[scattered(i)], 10 + 2 * (uint64_t)scattered(i));
    for (int i = 0; i < ITEMS; i++)
        if (scattered(i) % 3) fr__sorted_remove(&set, &items[scattered(i)]);
    CHECK(!fr__sorted_last(&set, 9));
    for (int i = 0; i < 2 * ITEMS; i++)
        REQUIRE(fr__sorted_last(&set, 10 + (uint64_t)i) == &items[i / 6 * 3]);
}
