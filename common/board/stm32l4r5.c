/* The NUCLEO-L4R5ZI at register level: the chip's own 16 MHz oscillator, and LPUART1 sending on PG7 to the
 * ST-LINK's serial port. The regulator stays in range 1, where reset leaves it. */
#include "stm32l4r5.h"
#include "board.h"
#include "stm32_rng.h"

#define TX_PIN 7

struct clock_tree {
    uint32_t pll_factors;
    uint32_t wait_states;
    int boost; /* the regulator's mode for more than 80 MHz */
};

static const struct clock_tree tree_20 = {RCC_PLLCFGR_FACTORS(1, 10, 8), 0, 0};
static const struct clock_tree tree_120 = {RCC_PLLCFGR_FACTORS(1, 15, 2), 5, 1};

static void select_clock(uint32_t source, uint32_t prescalers)
{
    RCC_CFGR = prescalers | source;
    await(&RCC_CFGR, RCC_CFGR_SWS, source << 2);
}

/* The core must spend a microsecond at half speed on its way past 80 MHz. */
static void step_up_to_pll(void)
{
    RCC_CFGR |= RCC_CFGR_HPRE_DIV2;
    PWR_CR5 &= ~PWR_CR5_R1MODE;
    select_clock(RCC_CFGR_SW_PLL, RCC_CFGR_HPRE_DIV2);
    for (volatile int i = 0; i < 60; i++) {
    }
}

static void setup_clock(const struct clock_tree *tree)
{
    /* A debugger may start an image without a reset, so the PLL may be in use. */
    RCC_CR |= RCC_CR_HSION;
    await(&RCC_CR, RCC_CR_HSIRDY, RCC_CR_HSIRDY);
    select_clock(RCC_CFGR_SW_HSI, 0);
    RCC_CR &= ~RCC_CR_PLLON;
    await(&RCC_CR, RCC_CR_PLLRDY, 0);

    RCC_PLLCFGR = RCC_PLLCFGR_REN | RCC_PLLCFGR_SRC_HSI | tree->pll_factors;
    RCC_CR |= RCC_CR_PLLON;
    await(&RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY);

    FLASH_ACR = FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN | tree->wait_states;
    await(&FLASH_ACR, FLASH_ACR_LATENCY, tree->wait_states);
    if (tree->boost) {
        step_up_to_pll();
    }
    select_clock(RCC_CFGR_SW_PLL, 0);
}

static void setup_serial(unsigned megahertz)
{
    enable_clock(&RCC_AHB2ENR, RCC_AHB2ENR_GPIOGEN);
    enable_clock(&RCC_APB1ENR2, RCC_APB1ENR2_LPUART1EN);
    PWR_CR2 |= PWR_CR2_IOSV; /* port G has a supply of its own */
    connect_pin(GPIOG, TX_PIN, GPIO_AF_LPUART1);
    LPUART1_CR1 = 0; /* the rate can be set only while the port is off */
    LPUART1_BRR = megahertz * 1000000 / (BOARD_BAUD / 256);
    LPUART1_CR1 = LPUART_CR1_UE | LPUART_CR1_TE;
}

static void setup_random(void)
{
    RCC_CRRCR |= RCC_CRRCR_HSI48ON;
    await(&RCC_CRRCR, RCC_CRRCR_HSI48RDY, RCC_CRRCR_HSI48RDY);
    enable_clock(&RCC_AHB2ENR, RCC_AHB2ENR_RNGEN);
    rng_start();
}

void board_setup(unsigned megahertz)
{
    enable_clock(&RCC_APB1ENR1, RCC_APB1ENR1_PWREN);
    setup_clock(megahertz == 120 ? &tree_120 : &tree_20);
    setup_serial(megahertz);
    setup_random();
}

void board_send(uint8_t byte)
{
    await(&LPUART1_ISR, LPUART_ISR_TXE, LPUART_ISR_TXE);
    LPUART1_TDR = byte;
}

uint32_t board_random_word(void)
{
    return rng_word();
}
