/* The STM32F4 Discovery at register level: an 8 MHz crystal, and USART2 sending on PA2. */
#include "stm32f407.h"
#include "board.h"
#include "stm32_rng.h"

#define TX_PIN 2

struct clock_tree {
    uint32_t pll_factors;
    uint32_t prescalers;
    uint32_t wait_states;
    uint32_t apb1_hertz;
};

/* Both give the random number generator its 48 MHz. */
static const struct clock_tree tree_24 = {RCC_PLLCFGR_FACTORS(8, 192, 8, 4), RCC_CFGR_PPRE1_DIV2, 0, 12000000};
static const struct clock_tree tree_168 = {RCC_PLLCFGR_FACTORS(8, 336, 2, 7), RCC_CFGR_PPRE1_DIV4 | RCC_CFGR_PPRE2_DIV2,
                                           5, 42000000};

static void select_clock(uint32_t source)
{
    RCC_CFGR = (RCC_CFGR & ~RCC_CFGR_SW) | source;
    await(&RCC_CFGR, RCC_CFGR_SWS, source << 2);
}

static void setup_clock(const struct clock_tree *tree)
{
    /* A debugger may start an image without a reset, so the PLL may be in use. */
    RCC_CR |= RCC_CR_HSION;
    await(&RCC_CR, RCC_CR_HSIRDY, RCC_CR_HSIRDY);
    select_clock(RCC_CFGR_SW_HSI);
    RCC_CR &= ~RCC_CR_PLLON;
    await(&RCC_CR, RCC_CR_PLLRDY, 0);

    RCC_CR |= RCC_CR_HSEON;
    await(&RCC_CR, RCC_CR_HSERDY, RCC_CR_HSERDY);
    enable_clock(&RCC_APB1ENR, RCC_APB1ENR_PWREN);
    PWR_CR |= PWR_CR_VOS;
    RCC_CFGR = tree->prescalers | RCC_CFGR_SW_HSI;
    RCC_PLLCFGR = RCC_PLLCFGR_RESERVED | RCC_PLLCFGR_SRC_HSE | tree->pll_factors;
    RCC_CR |= RCC_CR_PLLON;
    await(&RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY);

    FLASH_ACR = FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN | tree->wait_states;
    await(&FLASH_ACR, FLASH_ACR_LATENCY, tree->wait_states);
    select_clock(RCC_CFGR_SW_PLL);
    RCC_CR &= ~RCC_CR_HSION;
}

static void setup_serial(uint32_t apb1_hertz)
{
    enable_clock(&RCC_AHB1ENR, RCC_AHB1ENR_GPIOAEN);
    enable_clock(&RCC_APB1ENR, RCC_APB1ENR_USART2EN);
    connect_pin(GPIOA, TX_PIN, GPIO_AF_USART2);
    USART2_BRR = (apb1_hertz + BOARD_BAUD / 2) / BOARD_BAUD;
    USART2_CR1 = USART_CR1_UE | USART_CR1_TE;
}

void board_setup(unsigned megahertz)
{
    const struct clock_tree *tree = megahertz == 168 ? &tree_168 : &tree_24;

    setup_clock(tree);
    setup_serial(tree->apb1_hertz);
    enable_clock(&RCC_AHB2ENR, RCC_AHB2ENR_RNGEN);
    rng_start();
}

void board_send(uint8_t byte)
{
    await(&USART2_SR, USART_SR_TXE, USART_SR_TXE);
    USART2_DR = byte;
}

uint32_t board_random_word(void)
{
    return rng_word();
}
