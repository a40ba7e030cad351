/* The STM32F4 Discovery through libopencm3, in place of stm32f407.c and startup.c. */
#include <libopencm3/stm32/flash.h>
#include <libopencm3/stm32/gpio.h>
#include <libopencm3/stm32/rcc.h>
#include <libopencm3/stm32/usart.h>

#include "board.h"
#include "stm32_rng.h" /* libopencm3's driver never reports a failure */

static const struct rcc_clock_scale scale_24 = {
    .pll_source = RCC_CFGR_PLLSRC_HSE_CLK,
    .pllm = 8,
    .plln = 192,
    .pllp = 8,
    .pllq = 4,
    .hpre = RCC_CFGR_HPRE_NODIV,
    .ppre1 = RCC_CFGR_PPRE_DIV2,
    .ppre2 = RCC_CFGR_PPRE_NODIV,
    .voltage_scale = PWR_SCALE1,
    .flash_config = FLASH_ACR_ICEN | FLASH_ACR_DCEN | FLASH_ACR_LATENCY_0WS,
    .ahb_frequency = 24000000,
    .apb1_frequency = 12000000,
    .apb2_frequency = 24000000,
};

void board_setup(unsigned megahertz)
{
    rcc_clock_setup_pll(megahertz == 168 ? &rcc_hse_8mhz_3v3[RCC_CLOCK_3V3_168MHZ] : &scale_24);
    flash_prefetch_enable();

    rcc_periph_clock_enable(RCC_GPIOA);
    rcc_periph_clock_enable(RCC_USART2);
    rcc_periph_clock_enable(RCC_RNG);

    gpio_set_af(GPIOA, GPIO_AF7, GPIO2);
    gpio_mode_setup(GPIOA, GPIO_MODE_AF, GPIO_PUPD_NONE, GPIO2);
    usart_set_baudrate(USART2, BOARD_BAUD);
    usart_set_databits(USART2, 8);
    usart_set_parity(USART2, USART_PARITY_NONE);
    usart_set_stopbits(USART2, USART_STOPBITS_1);
    usart_set_flow_control(USART2, USART_FLOWCONTROL_NONE);
    usart_set_mode(USART2, USART_MODE_TX);
    usart_enable(USART2);

    rng_start();
}

void board_send(uint8_t byte)
{
    usart_send_blocking(USART2, byte);
}

uint32_t board_random_word(void)
{
    return rng_word();
}
